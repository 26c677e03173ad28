"""What detectors share: windows on a photo, rendered shapes, table look-up and suppression."""
