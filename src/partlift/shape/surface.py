"""A closed surface over the landmarks."""

import numpy as np

from partlift.arrays import Array, Points3D

_FLAT = 0.03  # Thickness over length, below which a shape is a sheet.
# The share of its distance from the centre that a landmark keeps when the hull is taken. At 1 the surface
# is the convex hull and misses the landmarks in shallow dents; at 0 it dives for those deep inside.
_KEPT_RADIUS = 0.35


def triangulate(points: Points3D) -> Array:
    """Faces (F, 3) over points (K, 3), wound outwards. A flat shape gets each face once for either side."""
    from scipy.spatial import ConvexHull, Delaunay

    whitened, spread, axes = np.linalg.svd(points - points.mean(0), full_matrices=False)
    if spread[2] < _FLAT * spread[0]:
        plane = whitened[:, :2] * np.maximum(spread[:2], 1e-3 * spread[0])
        faces = Delaunay(plane, qhull_options="QJ").simplices
        return np.concatenate([faces, faces[:, ::-1]]).astype(int)
    whitened = whitened @ axes
    rounded = whitened * (np.linalg.norm(whitened, axis=1, keepdims=True) + 1e-9) ** (_KEPT_RADIUS - 1)
    hull = ConvexHull(rounded, qhull_options="QJ")
    inwards = (_face_normals(rounded, hull.simplices) * hull.equations[:, :3]).sum(1) < 0
    return np.where(inwards[:, None], hull.simplices[:, ::-1], hull.simplices).astype(int)


def normals_at(points: Points3D, faces: Array) -> Array:
    """(K, M, 3) the normals of the faces at each point. One off the surface borrows its neighbour's."""
    normals, vertices = _face_normals(points, faces), np.unique(faces)
    nearest = vertices[np.linalg.norm(points[:, None] - points[vertices], axis=-1).argmin(1)]
    touching = [np.flatnonzero((faces == vertex).any(1)) for vertex in nearest]
    most = max(map(len, touching))
    return normals[np.array([np.resize(indices, most) for indices in touching])]


def _face_normals(points: Points3D, faces: Array) -> Points3D:
    a, b, c = points[faces.T]
    normals = np.cross(b - a, c - a)
    return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
