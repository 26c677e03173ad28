import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from partlift.tasks.categorization import classifiers, folds, retargeting
from partlift.tasks.categorization.classifiers import Setting, Trial


@pytest.mark.parametrize(("gamma", "kernel"), [(0.0, "linear"), (0.5, "rbf")])
def test_the_svm_over_distances_is_the_svm_over_vectors(gamma, kernel):
    rng, classes = np.random.default_rng(0), np.arange(40) % 2
    train, test = rng.normal(size=(40, 5)) + classes[:, None], rng.normal(size=(10, 5))
    setting = Setting("svm", gamma=gamma, penalty=1)
    trained = classifiers.fit(
        setting, np.ones((1, 1)), cdist(train, train, "sqeuclidean"), classes, np.ones(40), 2
    )
    scale = 1 if gamma else np.sqrt(2)
    expected = (
        SVC(kernel=kernel, gamma=gamma or 1).fit(scale * train, classes).decision_function(scale * test)
    )
    np.testing.assert_allclose(trained.scores(cdist(test, train, "sqeuclidean"))[:, 1], expected, atol=0.05)


@pytest.mark.parametrize("classifier", ["nn", "svm"])
def test_tuning_finds_the_one_picture_that_tells(classifier):
    rng, classes = np.random.default_rng(0), np.arange(60) % 3
    vectors = rng.normal(size=(3, 2, 60, 3))
    vectors[1] += 3 * np.eye(3)[classes]
    distances = ((vectors[:, :, :, None] - vectors[:, :, None]) ** 2).sum(-1)
    trial = Trial(
        distances, distances.mean(axis=(2, 3)), np.arange(15), classes[:15], np.ones(15), np.arange(15, 60)
    )
    tuned = classifiers.tune(classifier, None, [trial], classes[15:], np.ones(45), 3)
    assert tuned.setting.picture == 1
    assert (tuned.said == classes[15:]).mean() > 0.95


def test_folds_keep_groups_whole_and_hold_out_bands_of_viewpoints():
    groups = np.arange(40) // 2
    azimuths = (groups + 1) * np.where(groups % 2, 2, -2) % 360
    fold = folds.by_viewpoint(np.zeros(40, int), groups, azimuths)
    assert (fold[::2] == fold[1::2]).all()
    assert np.bincount(fold).tolist() == [8] * 5
    assert (fold[-6:] == 4).all()


def test_a_category_from_one_video_is_still_both_learned_and_tested():
    classes, groups = np.repeat([0, 1], 10), np.array([*range(10), *[10] * 10])
    groups, lone = folds.split_lone_groups(classes, groups)
    assert lone.tolist() == [1]
    assert len(set(folds.by_viewpoint(classes, groups, np.full(20, np.nan))[10:])) == 5


def test_the_shortlist_is_bounded_and_holds_rivals():
    classes, distances = np.repeat([0, 1], 500), np.arange(1000.0)
    distances[0] = np.inf
    chosen = retargeting.shortlist(distances, classes)
    assert sorted(chosen) == [*range(1, retargeting.SHORTLIST - 1), 500, 501]
