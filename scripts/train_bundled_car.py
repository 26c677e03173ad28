"""Train the bundled `car` model: `python scripts/train_bundled_car.py`.

Every commit of the weights stays in the history, so commit them only when they are clearly better.
"""

from pathlib import Path

import partlift

PROJECT = Path(__file__).resolve().parents[1]

model = partlift.train(
    PROJECT.parent / "shared/data/voc/car_train.json", PROJECT / "src/partlift/bundled/car.partlift"
)
print(partlift.info(model))
