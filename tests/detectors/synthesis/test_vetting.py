import numpy as np

from partlift.detectors.synthesis.vetting import suspects

OBJECTS = np.linspace(1.5, 3, 16)
BACKGROUNDS = np.concatenate([np.full(20, -np.inf), np.linspace(0.1, 1.3, 20)])


def test_look_alikes_are_backgrounds_where_the_labelling_is_complete():
    assert not suspects(BACKGROUNDS, OBJECTS).any()


def test_one_forgotten_photo_is_still_set_aside():
    assert suspects(np.append(BACKGROUNDS, 2.0), OBJECTS).tolist() == [False] * 40 + [True]


def test_whatever_is_found_is_set_aside_where_half_the_labels_are_missing():
    evidence = np.concatenate([BACKGROUNDS, OBJECTS, OBJECTS])
    assert np.array_equal(suspects(evidence, OBJECTS), evidence > 0)


def test_faint_objects_in_nearly_every_photo_are_set_aside():
    assert suspects(np.linspace(-0.05, 1.3, 40), OBJECTS).sum() >= 30


def test_whatever_is_found_is_set_aside_where_objects_are_unknown_or_missed():
    for labelled in (np.zeros(0), np.full(5, -np.inf)):
        assert np.array_equal(suspects(BACKGROUNDS, labelled), BACKGROUNDS > 0)
