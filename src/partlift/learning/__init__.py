"""Small learners on top of frozen features."""
