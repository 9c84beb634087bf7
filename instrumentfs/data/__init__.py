"""Where data comes from: folders, manifests, table files and public data sets."""
