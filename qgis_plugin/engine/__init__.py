"""The child process that does the work: finding, installing and talking to it."""
