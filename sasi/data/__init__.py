"""Labelled and unlabelled rows, what their labels mean, and folds."""
