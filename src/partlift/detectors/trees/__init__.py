"""Mixtures of trees with local part mixtures, and their baselines; Hejrati (2015), chapter 2."""
