"""Names for array types. Docstrings give the shapes."""

from typing import TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
Pixels: TypeAlias = np.ndarray  # (height, width, 3) uint8 RGB, upright
Box: TypeAlias = np.ndarray  # (..., 4) x, y, width, height in pixels
Points2D: TypeAlias = np.ndarray  # (..., 2)
Points3D: TypeAlias = np.ndarray  # (..., 3)
Rotations: TypeAlias = np.ndarray  # (..., 3, 3)
