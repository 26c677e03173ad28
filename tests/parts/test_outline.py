import numpy as np

from partlift.parts.outline import Outline

FRAME = np.array([0.0, 0, 500, 400])
DIAMOND = np.array([[0.1, 0.5], [0.5, 0], [0.9, 0.5], [0.5, 1]])


def joined(box):
    boxes = np.array([[50.0 + i, 60, 100 + i, 80] for i in range(8)])
    outline = Outline.of(boxes[:, None, :2] + DIAMOND * boxes[:, None, 2:], boxes, np.tile(FRAME, (8, 1)))
    true = box[:2] + DIAMOND * box[2:]
    vague = (true + 9)[None]
    return outline.joined(box, 0.0, FRAME, vague, vague, np.full((1, 4), 30.0))[0][0] - true


def test_a_box_places_the_outermost_parts_across_its_sides():
    np.testing.assert_allclose(
        joined(np.array([200.0, 100, 100, 100])), [[0, 9], [9, 0], [0, 9], [9, 0]], atol=0.1
    )


def test_a_side_on_the_photo_s_border_says_nothing():
    np.testing.assert_allclose(joined(np.array([0.0, 100, 100, 100]))[0], [9, 9])
