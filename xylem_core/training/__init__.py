"""Training examples, recipes and the training loop."""
