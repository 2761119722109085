"""The parts of a labelling session: its file, its ranking, what to ask next, and its audit."""
