"""One list of findings, for `sasi find`, `sasi score --top` and the labelling page."""
