"""Finding sarcasm with few labels or none: the starter, the `finder` model and the two stages."""
