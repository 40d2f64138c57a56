"""From probabilities or a mask to the outlines of cells."""
