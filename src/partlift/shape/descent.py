"""Levenberg-Marquardt on one reading at a time, compiled.

A reading's state is its rotation, object to camera, and a vector: three unused entries (steps turn the
rotation about the camera's axes), then U, V, LOG_SCALE, LOG_FOCAL and the shape coefficients. The origin
lands at pixel (u, v) from the principal point, where one model unit spans `scale` pixels. A rotated point
q then projects to ((u, v) + scale q_xy) / (1 + scale q_z / focal), which is the pinhole camera written so
that the focal length changes the perspective and nothing else.

Loops stand in for array expressions because they compile several times sooner. For the same reason `size > 0`
and `size < 0` stand in for True and False: numba compiles a function anew for each constant argument.
"""

import math

import numba
import numpy as np

from partlift.arrays import Array
from partlift.compiling import kernel
from partlift.shape.morphable import STUDENT_DOF

U, V, LOG_SCALE, LOG_FOCAL, COEFFICIENTS = 3, 4, 5, 6, 7
_NEAREST = 0.02  # Depth, as a share of the origin's, at which a point behind the lens is held.
_LONGEST_STEP = 0.5  # In radians or e-folds. Longer steps arrive sooner, or in another basin.
_SETTLED = 2e-3  # The gain in log posterior below which a descent stops.

_compiled = kernel(error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
_inner = numba.njit(error_model="numpy", fastmath={"reassoc", "contract", "arcp"}, no_cpython_wrapper=True)  # type: ignore[call-overload]


@_inner
def _project(
    shapes: Array, rotation: Array, state: Array, wanted: Array, out: Array, jacobian: Array, derive: bool
) -> None:
    """Where `wanted` is finite, fill `out` (K, 3) with pixels and local scale, and `jacobian` (K, 2, P)."""
    scale = math.exp(state[LOG_SCALE])
    nearness = math.exp(state[LOG_SCALE] - state[LOG_FOCAL])
    for k in range(shapes.shape[0]):
        if wanted[k] == np.inf:
            continue
        x, y, z = shapes[k, 0, 0], shapes[k, 1, 0], shapes[k, 2, 0]
        for b in range(1, shapes.shape[2]):
            c = state[COEFFICIENTS + b - 1]
            x, y, z = x + c * shapes[k, 0, b], y + c * shapes[k, 1, b], z + c * shapes[k, 2, b]
        qx = rotation[0, 0] * x + rotation[0, 1] * y + rotation[0, 2] * z
        qy = rotation[1, 0] * x + rotation[1, 1] * y + rotation[1, 2] * z
        qz = rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * z
        inverse = 1 / max(1 + nearness * qz, _NEAREST)
        out[k, 0], out[k, 1] = (state[U] + scale * qx) * inverse, (state[V] + scale * qy) * inverse
        out[k, 2] = scale * inverse
        for axis in range(2 if derive else 0):
            dx, dy = out[k, 2] * (1 - axis), out[k, 2] * axis
            dz = -out[k, axis] * nearness * inverse
            row = jacobian[k, axis]
            row[0], row[1], row[2] = qy * dz - qz * dy, qz * dx - qx * dz, qx * dy - qy * dx
            row[U], row[V] = inverse * (1 - axis), inverse * axis
            row[LOG_SCALE], row[LOG_FOCAL] = dx * qx + dy * qy + dz * qz, -dz * qz
            x = dx * rotation[0, 0] + dy * rotation[1, 0] + dz * rotation[2, 0]
            y = dx * rotation[0, 1] + dy * rotation[1, 1] + dz * rotation[2, 1]
            z = dx * rotation[0, 2] + dy * rotation[1, 2] + dz * rotation[2, 2]
            for b in range(1, shapes.shape[2]):
                row[COEFFICIENTS + b - 1] = x * shapes[k, 0, b] + y * shapes[k, 1, b] + z * shapes[k, 2, b]


@_inner
def _view_residual(rotation: Array, state: Array, axes: Array, view: Array, out: Array) -> None:
    """Fill `out` (3,) with the whitened gap between the likeliest up axis and the prior's, `view[3]`."""
    focal = math.exp(state[LOG_FOCAL])
    length = math.sqrt(state[U] * state[U] + state[V] * state[V] + focal * focal)
    nx, ny, nz = state[U] / length, state[V] / length, focal / length
    least = np.inf
    for a in range(len(axes)):
        x = rotation[0, 0] * axes[a, 0] + rotation[0, 1] * axes[a, 1] + rotation[0, 2] * axes[a, 2]
        y = rotation[1, 0] * axes[a, 0] + rotation[1, 1] * axes[a, 1] + rotation[1, 2] * axes[a, 2]
        z = rotation[2, 0] * axes[a, 0] + rotation[2, 1] * axes[a, 1] + rotation[2, 2] * axes[a, 2]
        along = nx * x + ny * y + nz * z
        shift = (along + z) / (1 + nz)
        x, y, z = x - nx * shift - view[3, 0], y - ny * shift - view[3, 1], along - view[3, 2]
        first = view[0, 0] * x + view[0, 1] * y + view[0, 2] * z
        second = view[1, 0] * x + view[1, 1] * y + view[1, 2] * z
        third = view[2, 0] * x + view[2, 1] * y + view[2, 2] * z
        if first * first + second * second + third * third < least:
            least = first * first + second * second + third * third
            out[0], out[1], out[2] = first, second, third


@_inner
def _move(rotation: Array, state: Array, step: Array, new_rotation: Array, new_state: Array) -> None:
    """Apply `step`, turning by the Cayley map of its first three entries."""
    x, y, z = step[0] / 2, step[1] / 2, step[2] / 2
    gain = 2 / (1 + x * x + y * y + z * z)
    for j in range(3):
        a, b, c = rotation[0, j], rotation[1, j], rotation[2, j]
        p, q, r = y * c - z * b, z * a - x * c, x * b - y * a
        new_rotation[0, j] = a + gain * (p + y * r - z * q)
        new_rotation[1, j] = b + gain * (q + z * p - x * r)
        new_rotation[2, j] = c + gain * (r + x * q - y * p)
    for i in range(U, len(state)):
        new_state[i] = state[i] + step[i]


@_inner
def _cost(
    target: Array,
    projected: Array,
    variance: Array,
    gap: Array,
    state: Array,
    centre: Array,
    precision: Array,
) -> float:
    """The negative log posterior, less the terms that depend on `variance` alone."""
    total = math.log1p((gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2]) / STUDENT_DOF)
    for k in range(len(target)):
        if variance[k] < np.inf:
            x, y = target[k, 0] - projected[k, 0], target[k, 1] - projected[k, 1]
            total += math.log1p((x * x + y * y) / (STUDENT_DOF * variance[k]))
    total *= STUDENT_DOF + 2
    for i in range(U, len(state)):
        for j in range(U, len(state)):
            total += (state[i] - centre[i]) * precision[i, j] * (state[j] - centre[j])
    return total / 2


@_inner
def _add_row(row: Array, residual: float, weight: float, hessian: Array, gradient: Array) -> None:
    for i in range(len(row)):
        weighted = weight * row[i]
        gradient[i] += weighted * residual
        for j in range(i + 1):
            hessian[i, j] += weighted * row[j]


@_inner
def _solve(hessian: Array, gradient: Array, damping: float, factor: Array, step: Array) -> None:
    """Fill `factor` with the lower Cholesky factor of the damped `hessian`, and `step` with the solution."""
    for i in range(len(step)):
        for j in range(i + 1):
            rest = hessian[i, j]
            for m in range(j):
                rest -= factor[i, m] * factor[j, m]
            if j < i:
                factor[i, j] = rest / factor[j, j]
            else:
                factor[i, i] = math.sqrt(max(rest, 0.0) + damping * hessian[i, i])
        rest = gradient[i]
        for m in range(i):
            rest -= factor[i, m] * step[m]
        step[i] = rest / factor[i, i]
    for i in range(len(step) - 1, -1, -1):
        for m in range(i + 1, len(step)):
            step[i] -= factor[m, i] * step[m]
        step[i] /= factor[i, i]


@_compiled
def descend(
    shapes: Array,
    noise: Array,
    axes: Array,
    view: Array,
    targets: Array,
    sigmas: Array,
    centres: Array,
    precisions: Array,
    iterations: int,
    rotations: Array,
    states: Array,
    projections: Array,
    jacobians: Array,
    roots: Array,
    costs: Array,
) -> None:
    """Move `rotations` (N, 3, 3) and `states` (N, P) to a peak of the posterior, and fill the arrays after.

    Args:
        shapes: (K, 3, 1 + B) the mean, then the basis.
        noise: (K,) the shape's own, in model units.
        axes: (U, 3) the object's possible up axes.
        view: (4, 3) the matrix that whitens the up axis, then its usual direction.
        targets: (N, K, 2) undistorted pixels from the principal point.
        sigmas: (N, K), infinite for a missing landmark.
        centres: (N, P), with `precisions` (N, P, P) the Gaussian prior on the state.
        iterations: The most steps to take.
        projections: (N, K, 3) pixels from the principal point, and pixels per model unit there.
        jacobians: (N, K, 2, P) of those pixels.
        roots: (N, P, P) zeros, to hold matrices whose product `root.T @ root` is the posterior covariance.
        costs: (N,) the negative log posterior.
    """
    count, size = len(noise), states.shape[1]
    hessian, factor = np.zeros((size, size)), np.zeros((size, size))
    gradient, step, trial_state = np.zeros(size), np.zeros(size), np.zeros(size)
    variance, everywhere, gap, moved_gap = np.zeros(count), np.zeros(count), np.zeros(3), np.zeros(3)
    trial_rotation, trial, slopes = np.zeros((3, 3)), np.zeros((count, 3)), np.zeros((3, size))
    for n in range(len(states)):
        rotation, state, target, sigma = rotations[n], states[n], targets[n], sigmas[n]
        projected, jacobian, centre, precision = projections[n], jacobians[n], centres[n], precisions[n]
        damping, settled = 1e-4, False
        for iteration in range(iterations + 1):
            last = settled or iteration == iterations
            _project(shapes, rotation, state, everywhere if last else sigma, projected, jacobian, size > 0)
            for i in range(size):
                gradient[i] = step[i] = 0.0
                for j in range(size):
                    hessian[i, j] = precision[i, j]
                    gradient[i] += precision[i, j] * (centre[j] - state[j]) if i >= U else 0.0
            normaliser = 0.0
            for k in range(count):
                variance[k] = sigma[k] * sigma[k]
                if sigma[k] < np.inf:
                    variance[k] += noise[k] * projected[k, 2] * noise[k] * projected[k, 2]
                    normaliser += math.log(variance[k]) if last else 0.0
                    x, y = target[k, 0] - projected[k, 0], target[k, 1] - projected[k, 1]
                    weight = (STUDENT_DOF + 2) / (STUDENT_DOF * variance[k] + x * x + y * y)
                    _add_row(jacobian[k, 0], x, weight, hessian, gradient)
                    _add_row(jacobian[k, 1], y, weight, hessian, gradient)
            # Differences give the view prior's slopes, since the line of sight moves with the state.
            _view_residual(rotation, state, axes, view, gap)
            for i in range(COEFFICIENTS):
                step[i] = 1e-6
                _move(rotation, state, step, trial_rotation, trial_state)
                _view_residual(trial_rotation, trial_state, axes, view, moved_gap)
                step[i] = 0.0
                for j in range(3):
                    slopes[j, i] = (moved_gap[j] - gap[j]) * 1e6
            weight = (STUDENT_DOF + 2) / (STUDENT_DOF + gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2])
            for j in range(3):
                _add_row(slopes[j], -gap[j], weight, hessian, gradient)
            cost = _cost(target, projected, variance, gap, state, centre, precision)
            if last:
                costs[n] = cost + normaliser
                break
            settled = True
            while damping < 1e3:
                _solve(hessian, gradient, damping, factor, step)
                longest = _LONGEST_STEP
                for i in range(COEFFICIENTS):
                    longest = longest if i in (U, V) else max(longest, abs(step[i]))
                for i in range(size):
                    step[i] *= _LONGEST_STEP / longest
                _move(rotation, state, step, trial_rotation, trial_state)
                _project(shapes, trial_rotation, trial_state, sigma, trial, jacobian, size < 0)
                _view_residual(trial_rotation, trial_state, axes, view, gap)
                gain = cost - _cost(target, trial, variance, gap, trial_state, centre, precision)
                if gain > -1e-9:
                    _move(rotation, state, step, rotation, state)
                    damping, settled = max(damping / 10, 1e-9), gain < _SETTLED
                    break
                damping = max(damping * 10, 1e-3)
        _solve(hessian, gradient, 1e-13, factor, step)
        for i in range(size):
            for j in range(i + 1):
                rest = 1.0 if i == j else 0.0
                for m in range(j, i):
                    rest -= factor[i, m] * roots[n, m, j]
                roots[n, i, j] = rest / factor[i, i]
