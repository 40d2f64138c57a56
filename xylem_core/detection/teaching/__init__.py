"""Learning in seconds, from a few examples, which of the network's candidates are vessels."""
