"""Cameras, poses, viewpoints and boxes. Arrays in, arrays out."""
