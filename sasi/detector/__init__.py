"""The trained detector: windows, weights, calibration, labels on top, and reasons."""
