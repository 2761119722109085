"""The kinds of model, their explanations, the table of methods and the model file."""
