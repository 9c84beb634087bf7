"""Cross-validated evaluation, in which every step that learns is fitted inside the folds."""
