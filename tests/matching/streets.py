"""Simulated matches between two photos of buildings, whose planes are known."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

SIZE = np.array([640.0, 480.0])
SIZES = np.tile(SIZE, 2)


@dataclass(frozen=True)
class Street:
    """Sills (`relief`) and bays (`bays`) stand out by a share of the distance; `lens` is the distortion."""

    walls: int = 3
    per_wall: int = 50
    false_share: float = 0.4
    noise_px: float = 0.5
    relief: float = 0.0
    bays: float = 0.0
    lens: float = 0.0
    bushes: int = 0

    @classmethod
    def any(cls, rng):
        return cls(
            walls=int(rng.choice([1, 2, 2, 3, 3, 4, 6])),
            per_wall=int(np.exp(rng.uniform(np.log(30), np.log(200)))),
            false_share=rng.uniform(0.1, 0.7),
            noise_px=rng.uniform(0.25, 1.0),
            relief=rng.uniform(0, 0.006),
            bays=rng.uniform(0, 0.015),
            lens=rng.uniform(-0.08, 0.02),
            bushes=int(rng.choice([0, 0, 20])),
        )

    def matches(self, rng):
        """Matches (N, 4) and their labels. Walls stand side by side, and meet at a corner or step back."""
        focal = rng.uniform(550, 900)
        edges = np.cumsum([0, *rng.uniform(1, 2.5, self.walls)])
        edges = (edges / edges[-1] - 0.5) * 0.85 * SIZE[0] / focal
        points, labels, depth, slant = [], [], 10.0, rng.choice([-1, 1]) * rng.uniform(0.2, 0.8)
        for wall in range(self.walls):
            count = max(int(self.per_wall * rng.uniform(0.4, 1.6)), 15)
            rays = np.column_stack(
                [rng.uniform(*edges[wall : wall + 2], count), rng.uniform(-180, 150, count) / focal]
            )
            offset = depth * (1 - slant * edges[wall])
            depths = offset / (1 - slant * rays[:, 0]) * (1 + self.relief * rng.standard_t(4, count) / 1.4)
            bay = np.digitize(rays[:, 0], np.sort(rng.uniform(*edges[wall : wall + 2], 2)))
            depths *= 1 + self.bays * rng.normal(size=(3, 2))[bay, (rays[:, 1] > 0.05).astype(int)]
            points.append(np.column_stack([rays, np.ones(count)]) * depths[:, None])
            labels += [wall + 1] * count
            depth = offset / (1 - slant * edges[wall + 1])
            if rng.random() < 0.6:
                slant = -np.sign(slant) * rng.uniform(0.4, 1.1)
            else:
                depth *= rng.uniform(1.08, 1.25) ** (1 if depth < 10 else -1)
        points.append(rng.uniform([-2, 1, 6], [2, 1.8, 9], (self.bushes, 3)))
        scene = np.vstack(points)
        turn = Rotation.from_euler(
            "yxz", [rng.choice([-1, 1]) * rng.uniform(8, 25), *rng.normal(0, 2, 2)], True
        )
        moved = turn.apply(scene - [0, 0, 10]) + np.array([0, 0, rng.uniform(9, 12)])
        true = np.hstack([self._photographed(each, focal) for each in (scene, moved)])
        true += self.noise_px * rng.standard_t(4, true.shape) / 1.4
        false = rng.uniform(0, SIZES, (int(len(true) * self.false_share / (1 - self.false_share)), 4))
        return np.vstack([true, false]), np.array(labels + [0] * (self.bushes + len(false)))

    def _photographed(self, points, focal):
        rays = points[:, :2] / points[:, 2:]
        return SIZE / 2 + focal * rays * (1 + self.lens * (rays**2).sum(axis=1, keepdims=True))


def misclassified(truth, labels):
    """The percentage of matches on the wrong plane, under the best numbering."""
    from scipy.optimize import linear_sum_assignment

    both = (truth > 0) & (labels > 0)
    table = np.histogram2d(truth[both], labels[both], [np.arange(n.max() + 2) for n in (truth, labels)])[0]
    agreed = table[linear_sum_assignment(table, maximize=True)].sum() + ((truth == 0) & (labels == 0)).sum()
    return 100 * (1 - agreed / len(truth))
