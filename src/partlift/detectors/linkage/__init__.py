"""Linked canonical parts (Savarese and Fei-Fei 2007): category and viewpoint with no landmark."""
