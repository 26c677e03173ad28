"""The detection methods. They do not import each other."""
