"""The mesh that every surface shares: a cube with a square grid on each side, bent into the object's shape.

It gives any shape six texture charts, and makes each symmetry of the cube a permutation of vertices.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from partlift.arrays import Array, Points2D, Points3D

SIDES = ("front", "left", "back", "right", "top", "bottom")
MIRROR = np.diag([1, -1, 1])  # Swaps left and right.
_X, _Y, _Z = np.eye(3, dtype=int)
# Per side, seen from outside: the directions to the right, down, and towards the viewer.
_FRAMES = np.array(
    [(_Y, -_Z, _X), (-_X, -_Z, _Y), (-_Y, -_Z, -_X), (_X, -_Z, -_Y), (_Y, _X, _Z), (_Y, -_X, -_Z)]
)


@dataclass(frozen=True, eq=False)
class Grid:
    """Vertices are listed side by side, so one on an edge of the cube appears once for each of its sides."""

    cells: int
    points: Points3D  # (V, 3) on the cube -1..1
    side: Array  # (V,) index into SIDES
    chart: Points2D  # (V, 2) right and down within the side, 0..1
    faces: Array  # (F, 3) anticlockwise from outside
    blur: sparse.csr_array  # (V, V) the mean of each vertex's neighbours, across the cube's edges too

    def smoothed(self, values: Array, rounds: int) -> Array:
        """Values (V, ...) averaged with their neighbours' `rounds` times."""
        for _ in range(rounds):
            values = self.blur @ values
        return values

    def normals(self, vertices: Points3D) -> Points3D:
        """Unit outward normals (V, 3) of the grid bent to `vertices`. Each side's are its own."""
        sheets = vertices.reshape(6, self.cells + 1, self.cells + 1, 3)
        normals = np.cross(*np.gradient(sheets, axis=(1, 2))).reshape(-1, 3)
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)

    def counterparts(self, symmetry: Array) -> Array:
        """The vertex (V,) that each one becomes under a symmetry (3, 3) of the cube."""
        side = (_FRAMES[self.side, 2] @ symmetry.T @ _FRAMES[:, 2].T).argmax(axis=1)
        within = np.einsum("vij,vj->vi", _FRAMES[side, :2], self.points @ symmetry.T)
        column, row = np.round((within + 1) / 2 * self.cells).astype(int).T
        return (side * (self.cells + 1) + row) * (self.cells + 1) + column

    def atlas_px(self, side_px: int) -> Points2D:
        """Where the vertices (V, 2) lie in a picture of 3 x 2 charts: on texel centres, so none bleeds."""
        return np.stack([self.side % 3, self.side // 3], axis=1) * side_px + 0.5 + self.chart * (side_px - 1)


@cache
def cube_grid(cells: int) -> Grid:
    """The grid with `cells` squares along each edge."""
    index = np.arange(6 * (cells + 1) ** 2).reshape(6, cells + 1, cells + 1)
    side, row, column = np.indices(index.shape).reshape(3, -1)
    whole = np.stack([2 * column - cells, 2 * row - cells, np.full_like(row, cells)], axis=1)
    whole = np.einsum("vi,vij->vj", whole, _FRAMES[side])
    a, b, c, d = index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)

    place = np.unique(whole, axis=0, return_inverse=True)[1].ravel()
    copies = sparse.csr_array((np.ones(len(place)), (np.arange(len(place)), place)))
    quads = place[np.stack([a, b, c, d], axis=-1)].reshape(-1, 4)
    corners = sparse.csr_array((np.ones(quads.size), (np.arange(quads.size) // 4, quads.ravel())))
    near = copies @ corners.T @ corners @ (copies / copies.sum(axis=0)).T
    blur = sparse.csr_array(near / near.sum(axis=1)[:, None])
    return Grid(cells, whole / cells, side, np.stack([column, row], axis=1) / cells, faces, blur)
