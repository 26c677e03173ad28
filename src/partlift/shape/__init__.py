"""The morphable 3D shape: learning it from 2D labels, and fitting it to landmarks."""
