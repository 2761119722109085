"""How the shipped weights are made. Not installed; README.md gives the order of the stages."""
