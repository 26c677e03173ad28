"""From a Dataset to a Model: holding photos out, calibrating, and self-training."""
