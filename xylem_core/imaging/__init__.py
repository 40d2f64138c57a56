"""Images and masks: opening, calibration and reading by window."""
