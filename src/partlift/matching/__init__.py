"""Matches between two pictures, and the planes and epipolar geometry that explain them."""
