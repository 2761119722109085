"""The neighbouring published systems, each with its own views and learners. Loaded when named."""
