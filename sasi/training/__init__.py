"""Fitting, calibration, expansion, and what to label next."""
