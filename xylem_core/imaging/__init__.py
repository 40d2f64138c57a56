"""Images and masks: opening, calibration, reading by window, and slide coordinates."""
