"""The audit: one blind sample and one estimator, for the command, Python and the page."""
