"""The public data sets of `data_manifest/`: listing, fetching and verifying them."""
