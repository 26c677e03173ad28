"""The studio: label photos, train a model and try it, in a browser."""
