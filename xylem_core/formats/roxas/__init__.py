"""The files of classic ROXAS and ROXAS AI."""
