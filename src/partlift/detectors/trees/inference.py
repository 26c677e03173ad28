"""The best placements of trees of parts, by dynamic programming; Hejrati (2015), eq. 2.2 and 2.3.

A spring stretches at most `REACH` cells along each axis, so its distance transform is a few vector
operations, and is exact. Maps are flat, with a gap after each row that no part can be placed in.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.compiling import kernel

REACH = 3
NEVER = np.float32(-1e30)
# The columns of `springs`. Each joins a child's template to its parent's, at a rest offset in whole cells.
TREE, CHILD_PART, PARENT_PART, CHILD, PARENT, REST_X, REST_Y = range(7)
_SPAN = 2 * REACH + 1


@dataclass(frozen=True, eq=False)
class Parses:
    """N placements of P parts: `cells` (N, P, 2), `templates` (N, P) and the P - 1 `springs` of each."""

    scores: Array
    cells: Array
    templates: Array
    springs: Array


def parse(responses: Array, springs: Array, terms: Array, threshold: float, most: int) -> Parses:
    """For each tree, its best placements at the `most` highest peaks of its root that pass `threshold`.

    Args:
        responses: (F, rows, columns) each template's score. Parts, and their rest places, stay on this map.
        springs: (S, 7) sorted by tree, then edge with children before their parents, then parent template.
        terms: (S, 5) what each spring adds to the score for dx^2, dx, dy^2, dy and 1.
        threshold: The least score.
        most: For each tree.
    """
    count, rows, columns = responses.shape
    maps = np.full((count, rows + 2, columns + REACH), NEVER)
    maps[:, 1:-1, :columns] = responses
    starts = np.flatnonzero(np.diff(springs[:, TREE], prepend=-1, append=-1))
    room, parts = most * (len(starts) - 1), springs[:, [CHILD_PART, PARENT_PART]].max() + 1
    scores, places = np.empty(room, np.float32), np.empty((room, parts, 3), np.int64)
    steps = np.arange(-REACH, REACH + 1)
    stretches = terms[:, :4].reshape(-1, 2, 2) @ np.array([steps**2, steps])
    stretches[:, 1] += terms[:, 4:]
    found = _parse(
        maps.reshape(count, -1),
        columns + REACH,
        np.ascontiguousarray(springs, np.int64),
        stretches.astype(np.float32),
        starts,
        float(threshold),
        most,
        scores,
        places,
    )
    row, column = np.divmod(places[:found, :, 0], columns + REACH)
    used = np.sort(places[:found, :, 2], axis=1)[:, 1:]
    return Parses(scores[:found], np.stack([column, row - 1], axis=-1), places[:found, :, 1], used)


@kernel(fastmath=True)
def _transform(
    child: Array, stride: int, rest: Array, stretch: Array, columns: Array, across: Array, message: Array
) -> None:
    """Raise `message` to the child's best score from each place of its parent, one axis after the other."""
    size, (x0, x1, x2, x3, x4, x5, x6) = len(child), stretch[0]
    out = across[REACH * stride + REACH :]
    for i in range(size - 2 * REACH):
        near = max(max(child[i] + x0, child[i + 1] + x1), max(child[i + 2] + x2, child[i + 3] + x3))
        out[i] = max(near, max(max(child[i + 4] + x4, child[i + 5] + x5), child[i + 6] + x6))
    shift = rest[1] * stride + rest[0]
    first, last = max(stride - shift, 0), min(size - stride - shift, size)
    if first >= last:
        return
    at, (y0, y1, y2, y3, y4, y5, y6) = first + shift, stretch[1]
    r0, r1, r2, r3 = across[at:], across[at + stride :], across[at + 2 * stride :], across[at + 3 * stride :]
    r4, r5, r6 = across[at + 4 * stride :], across[at + 5 * stride :], across[at + 6 * stride :]
    low, high = np.float32(-rest[0]), np.float32(stride - REACH - rest[0])
    out, column = message[first:last], columns[first:last]
    for i in range(len(out)):
        near = max(max(r0[i] + y0, r1[i] + y1), max(r2[i] + y2, r3[i] + y3))
        best = max(near, max(max(r4[i] + y4, r5[i] + y5), r6[i] + y6))
        out[i] = max(out[i], best if (column[i] >= low) & (column[i] < high) else NEVER)


@kernel()
def _descend(sums: Array, stride: int, springs: Array, stretches: Array, own: Array, places: Array) -> None:
    """From the root's entry of `places` (P, 3), fill in each part's flat place, template and spring."""
    part, best = -1, -np.inf
    for s in own[::-1]:
        if springs[s, CHILD_PART] != part:
            part, best = springs[s, CHILD_PART], -np.inf
        parent = places[springs[s, PARENT_PART]]
        row, column = parent[0] // stride + springs[s, REST_Y], parent[0] % stride + springs[s, REST_X]
        rows = sums.shape[1] // stride
        if springs[s, PARENT] != parent[1] or not (1 <= row < rows - 1 and 0 <= column < stride - REACH):
            continue
        for y in range(max(row - REACH, 0), min(row + REACH + 1, rows)):
            for x in range(max(column - REACH, 0), min(column + REACH + 1, stride)):
                stretch = stretches[s, 0, x - column + REACH] + stretches[s, 1, y - row + REACH]
                score = np.float64(sums[springs[s, CHILD], y * stride + x] + stretch)
                if score > best:
                    best = score
                    places[part, 0], places[part, 1], places[part, 2] = y * stride + x, springs[s, CHILD], s


@kernel(fastmath=True)
def _ascend(
    maps: Array, sums: Array, stride: int, springs: Array, stretches: Array, own: Array, spare: Array
) -> None:
    """Fill `sums` with the best score of the subtree under each template of one tree, at each place."""
    size = maps.shape[1]
    columns, message, across = spare[0, :size], spare[1, :size], spare[2]
    begun = np.zeros(len(maps), np.bool_)
    for s in own:
        for template in (springs[s, CHILD], springs[s, PARENT]):
            if not begun[template]:
                begun[template], total, response = True, sums[template], maps[template]
                for i in range(size):
                    total[i] = response[i]
        _transform(
            sums[springs[s, CHILD]], stride, springs[s, REST_X:], stretches[s], columns, across, message
        )
        following = springs[min(s + 1, own[-1])]
        same = following[CHILD_PART] == springs[s, CHILD_PART] and following[PARENT] == springs[s, PARENT]
        if s == own[-1] or not same:
            total = sums[springs[s, PARENT]]
            for i in range(size):
                total[i] += message[i]
                message[i] = NEVER


@kernel()
def _parse(
    maps: Array,
    stride: int,
    springs: Array,
    stretches: Array,
    starts: Array,
    threshold: float,
    most: int,
    scores: Array,
    places: Array,
) -> int:
    size, found, sums = maps.shape[1], 0, np.empty_like(maps)
    spare = np.full((3, size + _SPAN * stride), NEVER)
    for i in range(size):
        spare[0, i] = i % stride
    root, roots = np.empty(size, np.float32), np.empty(size, np.int32)
    for tree in range(len(starts) - 1):
        own, first = np.arange(starts[tree], starts[tree + 1]), found
        _ascend(maps, sums, stride, springs, stretches, own, spare)
        root[:], top = NEVER, springs[own[-1]]
        for s in own:
            if springs[s, CHILD_PART] == top[CHILD_PART]:
                template, total = np.int32(springs[s, PARENT]), sums[springs[s, PARENT]]
                for i in range(size):
                    roots[i] = template if total[i] > root[i] else roots[i]
                    root[i] = max(root[i], total[i])
        least = max(threshold, NEVER / 2)
        for i in range(stride, size - stride):
            if root[i] > least and root[i] >= max(
                root[i - 1], root[i + 1], root[i - stride], root[i + stride]
            ):
                slot = found if found < first + most else first + int(scores[first:found].argmin())
                scores[slot], found = root[i], max(found, slot + 1)
                place = places[slot, top[PARENT_PART]]
                place[0], place[1], place[2] = i, roots[i], -1
                if found == first + most:
                    least = scores[first:found].min()
        for slot in range(first, found):
            _descend(sums, stride, springs, stretches, own, places[slot])
    return found
