"""CVAT, LabelMe, Label Studio and imglab, and how their loose shapes become objects."""

import pytest

from partlift.data import formats
from partlift.errors import InputError
from tests.data.samples import objects, photo, save


@pytest.fixture
def cvat(tmp_path):
    def read(shapes, meta=""):
        image = f'<image id="0" name="a.jpg" width="100" height="50">{shapes}</image>'
        return formats.read(
            save(tmp_path / "a.xml", f"<annotations><meta>{meta}</meta>{image}</annotations>")
        )

    return read


@pytest.fixture
def labelme(tmp_path):
    def read(*shapes):
        kinds = {1: "point", 2: "rectangle"}
        entries = [
            {
                "label": label,
                "points": points,
                "group_id": group[0] if group else None,
                "shape_type": kinds[len(points)],
            }
            for label, points, *group in shapes
        ]
        photo(tmp_path / "images" / "a.jpg")
        return formats.read(
            save(tmp_path / "json" / "a.json", {"shapes": entries, "imagePath": "..\\images\\a.jpg"})
        )

    return read


def test_a_skeleton_goes_by_names_and_takes_its_groups_box(cvat):
    svg = '&lt;line data-node-from="1" data-node-to="3"/>'
    labels = "".join(f"<label><name>{name}</name><parent>kite</parent></label>" for name in "cba")
    dataset = cvat(
        '<skeleton label="kite" group_id="1"><points label="a" outside="1" points="1,1"/>'
        '<points label="b" occluded="1" points="-5,60"/><points label="c" points="3,4"/></skeleton>'
        '<box label="frame" group_id="1" xtl="0" ytl="0" xbr="40" ybr="20" rotation="90"/>',
        f"<job><labels><label><name>kite</name><svg>{svg}</svg></label>{labels}</labels></job>",
    )
    assert objects(dataset) == [("kite", {"c": (3, 4, 2), "b": (-5, 60, 1)})]
    assert [(each.landmarks, each.edges) for each in dataset.categories] == [(("c", "b", "a"), ((0, 2),))]
    assert dataset.photos[0].labels[0].box.tolist() == pytest.approx([10, -10, 20, 40])


def test_cvats_video_format_says_what_to_export(tmp_path):
    with pytest.raises(InputError, match="CVAT for images"):
        formats.read(save(tmp_path / "a.xml", '<annotations><track id="0"/></annotations>'))


def test_group_0_is_a_group(labelme):
    dataset = labelme(
        ("a", [[1, 1]], 0), ("a", [[2, 2]]), ("cat", [[9, 9], [0, 0]], 0), ("dog", [[0, 0], [9, 9]])
    )
    assert objects(dataset) == [("cat", {"a": (1, 1, 2)}), ("dog", {"a": (2, 2, 2)})]


def test_ungrouped_objects_are_told_apart_by_their_boxes(labelme):
    cars = [("car", [[0, 0], [50, 40]]), ("car", [[40, 0], [90, 40]]), ("plate", [[0, 0], [8, 8]])]
    dataset = labelme(
        *cars, ("a", [[5, 5]]), ("b", [[45, 5]]), ("c", [[9, 30]]), ("a", [[46, 9]]), ("b", [[80, 9]])
    )
    first, second = {"a": (5, 5, 2), "b": (45, 5, 2), "c": (9, 30, 2)}, {"a": (46, 9, 2), "b": (80, 9, 2)}
    assert objects(dataset) == [("car", first), ("car", second), ("plate", {})]


def test_points_that_could_be_either_objects_are_an_error(labelme):
    with pytest.raises(InputError, match=r'a\.json.*"a" is drawn twice'):
        labelme(("car", [[0, 0], [50, 40]]), ("car", [[1, 1], [50, 40]]), ("a", [[5, 5]]), ("a", [[9, 9]]))


def test_points_without_a_box_join_the_category_that_has_their_names(labelme):
    dataset = labelme(
        ("car", [[0, 0], [9, 9]], 1), ("p10", [[5, 5]], 1), ("p2", [[6, 6]], 1), ("p2", [[70, 9]], 2)
    )
    assert [(each.name, each.landmarks) for each in dataset.categories] == [("car", ("p2", "p10"))]


def point(x, y, **fields):
    return {"type": "keypointlabels", "value": {"x": x, "y": y, "width": 1, "keypointlabels": ["a"]}} | fields


def rectangle(x, **fields):
    value = {"x": x, "y": 0, "width": 40, "height": 50, "rectanglelabels": ["car"]}
    return {"type": "rectanglelabels", "value": value} | fields


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-a%20b.jpg",
        "/data/local-files/?d=set%5Ca%20b.jpg",
        "s3://bucket/a b.jpg?sig=1",
    ],
)
def test_label_studio_uses_one_finished_annotation_on_the_upright_photo(tmp_path, address):
    photo(tmp_path / "a b.jpg", orientation=6)
    annotations = [
        {"result": [point(1, 1)], "was_cancelled": True},
        {"result": [point(10, 20)]},
        {"result": [point(2, 2)]},
    ]
    task = {"data": {"img": address}, "annotations": annotations, "predictions": [{"result": [point(3, 3)]}]}
    assert objects(formats.read(save(tmp_path / "t.json", task))) == [("object", {"a": (5, 20, 2)})]


def test_label_studio_parents_and_relations(tmp_path):
    photo(tmp_path / "a.jpg")
    relation = {"type": "relation", "from_id": "r2", "to_id": "p2"}
    result = [
        point(90, 90, id="p1", parentID="r1"),
        point(10, 10, id="p2"),
        rectangle(0, id="r1"),
        rectangle(50, id="r2"),
        relation,
    ]
    dataset = formats.read(
        save(tmp_path / "t.json", [{"data": {"image": "a.jpg"}, "annotations": [{"result": result}]}])
    )
    assert [(each.box[0], each.points_px[0, 0]) for each in dataset.photos[0].labels] == [(0, 90), (50, 10)]


def test_label_studios_short_export(tmp_path):
    photo(tmp_path / "a.jpg")
    row = {
        "id": 1,
        "image": "a.jpg",
        "annotator": 1,
        "kp": [point(10, 20)["value"]],
        "box": [rectangle(0)["value"]],
    }
    rows = [row | {"annotation_id": 1}, row | {"annotation_id": 2}]
    assert objects(formats.read(save(tmp_path / "t.json", rows))) == [("car", {"a": (10, 10, 2)})]


@pytest.mark.parametrize(("orientation", "expected"), [(1, (10, -4, 2)), (3, (90, 54, 2)), (6, (54, 10, 2))])
def test_imglab_labels_are_on_the_stored_pixels(tmp_path, orientation, expected):
    photo(tmp_path / "a.jpg", orientation=orientation)
    box = "<box top='0' left='0' width='9' height='9'"
    parts = "<part name='2' x='10' y='-4'/><part name='10' x='1' y='1'/>"
    image = f"<image file='D:\\x\\a.jpg'>{box}>{parts}</box>{box} ignore='1'/></image>"
    text = f"<dataset><images>{image}</images></dataset>"
    dataset = formats.read(save(tmp_path / "a.xml", text))
    assert dataset.categories[0].landmarks == ("10", "2")
    assert objects(dataset)[0][1]["2"] == expected
    assert [each.crowd for each in dataset.photos[0].labels] == [False, True]


def test_a_stray_space_makes_no_new_name(labelme):
    cars = [("car", [[0, 0], [9, 9]], 1), ("car", [[0, 0], [9, 9]], 2), ("car ", [[0, 0], [9, 9]], 3)]
    dataset = labelme(*cars, ("é", [[1, 1]], 1), ("é", [[1, 1]], 2), (" e\u0301", [[1, 1]], 3))
    assert objects(dataset) == [("car", {"é": (1, 1, 2)})] * 3


def test_a_point_is_never_dropped_in_silence(tmp_path):
    shapes = [{"label": "a", "points": [[1, 1]], "shape_type": "pointt"}]
    with pytest.raises(InputError, match="shape 1"):
        formats.read(save(tmp_path / "a.json", {"shapes": shapes, "imagePath": "a.jpg"}))
    task = {"data": {"image": "a.jpg"}, "annotations": [{"result": [point(None, 1)]}]}
    with pytest.raises(InputError, match="not a number"):
        formats.read(save(tmp_path / "t.json", task))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_imglab_declares_latin_1_whatever_it_writes(tmp_path, encoding):
    path = photo(tmp_path / "café.jpg")
    box = "<box top='0' left='0' width='9' height='9'><label>à</label><part name='é' x='1' y='2'/></box>"
    text = f"<dataset><images><image file='café.jpg'>{box}</image></images></dataset>"
    (tmp_path / "a.xml").write_text(f"<?xml version='1.0' encoding='ISO-8859-1'?>{text}", encoding=encoding)
    dataset = formats.read(tmp_path / "a.xml")
    assert (dataset.photos[0].path, objects(dataset)) == (path, [("à", {"é": (1, 2, 2)})])
