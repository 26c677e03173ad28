"""Telling kinds of one object apart, whatever their pose: Hejrati (2015), chapter 4."""
