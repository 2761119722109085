"""Running a pretrained encoder: its files, its prepared graph, and the cache of vectors."""
