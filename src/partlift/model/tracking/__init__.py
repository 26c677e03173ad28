"""Following objects from frame to frame, looking only backward."""
