"""Metrics, cross-validation and the audit."""
