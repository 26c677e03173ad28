import json

import pytest
from msgspec.structs import replace
from pycocotools.coco import COCO

from partlift.data import formats
from partlift.errors import InputError
from partlift.studio.project import ConflictError, Project
from partlift.studio.schema import Draft, Landmark
from partlift.studio.sheet import Outline, Point, Reading, Sheet

POINTS = Point(50, 10), Point(20, 40.5), Point(80, 40, hidden=True), Point(50, 90)
KITE = Outline(1, POINTS, (20, 10, 60, 80))
HALF_SUGGESTED = replace(
    KITE,
    points=(*POINTS[:2], Point(81, 41, suggested=True), None),
    readings=(Reading(0.9, ((1, 2, 2),) * 4, (1,) * 4),),
)
PRELABEL = Outline(1, (Point(1, 2, suggested=True),) * 4, (0, 0, 30, 30), "model")


def save(project, name, *objects, done=False):
    return project.save_sheet(name, Sheet(objects, done), project.labels.revision(name))


def test_labels_are_ordinary_coco(project):
    save(project, "yard/c.png", KITE)
    coco = COCO(project.folder.labels_path)
    (image,), (annotation,) = coco.imgs.values(), coco.anns.values()
    assert (image["file_name"], image["width"], image["height"]) == ("yard/c.png", 200, 100)
    assert annotation["keypoints"] == [50, 10, 2, 20, 40.5, 2, 80, 40, 1, 50, 90, 2]
    assert (annotation["bbox"], annotation["iscrowd"]) == ([20, 10, 60, 80], 0)
    assert coco.cats[1]["skeleton"] == [[1, 2], [1, 3]]
    assert formats.read(project.folder.labels_path).categories == project.labels.categories


def test_training_sees_nothing_that_the_user_has_not_accepted(project):
    save(project, "a.jpg", KITE, HALF_SUGGESTED, PRELABEL)
    save(project, "b.jpg", PRELABEL)
    dataset = formats.read(project.folder.labels_path)
    (photo,) = dataset.photos
    assert [label.crowd for label in photo.labels] == [False, True, True]
    annotations = json.loads(project.folder.labels_path.read_text())["annotations"]
    assert [each["keypoints"][2::3] for each in annotations[1:]] == [[2, 2, 0, 0], [0, 0, 0, 0]]
    assert project.labels.trainable == 1


def test_an_object_just_begun_does_not_train_until_its_photo_is_accepted(project):
    begun = Outline(1, (*POINTS[:2], None, None), (20, 10, 30, 30.5))
    save(project, "a.jpg", begun)
    (label,) = formats.read(project.folder.labels_path).photos[0].labels
    assert (label.crowd, label.box.tolist()) == (True, [0, 0, 200, 100])
    assert Project(project.folder).labels.sheet("a.jpg").objects == (begun,)
    save(project, "a.jpg", begun, done=True)
    assert project.labels.trainable == 1


def test_a_photo_accepted_as_empty_is_background(project):
    save(project, "a.jpg", KITE)
    save(project, "b.jpg", done=True)
    photos = formats.read(project.folder.labels_path).photos
    assert [(photo.file_name, len(photo.labels)) for photo in photos] == [("a.jpg", 1), ("b.jpg", 0)]


def test_everything_comes_back_after_a_restart(project):
    save(project, "a.jpg", KITE, HALF_SUGGESTED, replace(KITE, crowd=True, extra={"track_id": 4}))
    save(project, "b.jpg", PRELABEL)
    reopened = Project(project.folder).labels
    assert reopened.entries == project.labels.entries


def test_an_edit_of_outdated_labels_is_refused_and_a_repeated_one_is_not(project):
    stale = project.labels.revision("a.jpg")
    current = save(project, "a.jpg", KITE)
    with pytest.raises(ConflictError):
        project.save_sheet("a.jpg", Sheet((PRELABEL,)), stale)
    assert project.save_sheet("a.jpg", Sheet((KITE,)), stale) == current


def test_a_change_made_to_the_file_by_another_program_is_kept(project):
    save(project, "a.jpg", KITE)
    document = json.loads(project.folder.labels_path.read_text())
    document["annotations"][0]["keypoints"][0] = 55.25
    project.folder.labels_path.write_text(json.dumps(document))
    save(project, "b.jpg", KITE)
    assert Project(project.folder).labels.sheet("a.jpg").objects[0].points[0].x == 55.25


def test_labels_follow_their_landmarks_through_an_edit_and_dropped_ones_are_backed_up(project):
    revision = save(project, "a.jpg", KITE)
    before = project.folder.labels_path.read_bytes()
    landmarks = Landmark("end", was=3), Landmark("string"), Landmark("nose", was=0)
    project.save_categories([Draft("kite", landmarks, id=1)], project.labels.categories_revision)
    assert project.labels.sheet("a.jpg").objects[0].points == (POINTS[3], None, POINTS[0])
    assert (project.folder.root / "studio-labels-backup.json").read_bytes() == before
    with pytest.raises(ConflictError):
        project.save_sheet("a.jpg", Sheet((KITE,)), revision)


@pytest.mark.parametrize(
    ("landmarks", "edges", "message"),
    [
        ((Landmark("a"), Landmark("a ")), (), 'is named "a"'),
        ((Landmark(" "),), (), "has no name"),
        ((Landmark("a", 1), Landmark("b")), (), "must mirror it in turn"),
        ((Landmark("a"),), ((0, 1),), "does not have"),
        ((Landmark("a", was=4),), (), "does not match"),
    ],
)
def test_a_faulty_category_is_refused(project, landmarks, edges, message):
    with pytest.raises(InputError, match=message):
        project.save_categories([Draft("kite", landmarks, edges, 1)], project.labels.categories_revision)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"images": [], "annotations": [], "categories": []}', "not written by the studio"),
        ('{"partlift_studio": {"format_version": 2}}', "Upgrade partlift"),
        ('{"partlift_studio": {"format_ver', "damaged"),
    ],
)
def test_a_label_file_that_cannot_be_read_is_never_written_over(project, content, message):
    revision = project.labels.revision("a.jpg")
    project.folder.labels_path.write_text(content)
    with pytest.raises(InputError, match=message):
        project.save_sheet("a.jpg", Sheet((KITE,)), revision)
    assert project.folder.labels_path.read_text() == content


def test_format_version_1_opens(project):
    project.folder.labels_path.write_text("""{
      "categories": [{"id": 1, "name": "pin", "keypoints": ["head", "tip"], "skeleton": [[1, 2]]}],
      "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100,
        "partlift_studio": {"done": false}}],
      "annotations": [{"id": 1001, "image_id": 1, "category_id": 1, "bbox": [1, 2, 2, 2], "iscrowd": 1,
        "keypoints": [1, 2, 1, 0, 0, 0],
        "partlift_studio": {"box_by": "points", "crowd": false,
          "suggested": [0, 0, 0, 3, 4, 2], "readings": []}}],
      "partlift_studio": {"format_version": 1, "unreviewed": {"images": [], "annotations": []}}}""")
    points = Point(1, 2, hidden=True), Point(3, 4, suggested=True)
    assert Project(project.folder).labels.sheet("a.jpg") == Sheet((Outline(1, points, (1, 2, 2, 2)),))
