"""Classifiers, regressors and projections."""
