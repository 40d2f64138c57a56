"""From probabilities to geometry: the working scale, cells, wood, boundaries and damage."""
