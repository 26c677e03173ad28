"""The view-morphing part model of Su, Sun, Fei-Fei and Savarese (2009); docs/views.md has the method."""
