import pytest

import partlift
from partlift.cli import main
from partlift.errors import InputError
from partlift.options import DetectOptions, TrainOptions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "trees", "preset": "fast"}, "--preset does not apply to --method trees"),
        ({"method": "linkage", "shape": "cuboid"}, "--shape does not apply to --method linkage"),
        ({"parts": "linear", "structure": "dpm"}, "--structure does not apply to --parts linear"),
        ({"method": "trees", "structure": "dpm", "no_refinement": True}, "does not apply to --structure dpm"),
        ({"method": "trees", "structure": "dpm", "symmetry": 2}, "does not apply to --structure dpm"),
        ({"method": "synthesis", "update": "old.partlift"}, "--update does not apply to --method synthesis"),
    ],
)
def test_an_option_that_the_method_would_ignore_is_an_error(options, message):
    with pytest.raises(InputError, match=message):
        TrainOptions(**options)


@pytest.mark.parametrize(
    ("detector", "options", "message"),
    [
        ("linear", {"smallest": 20}, "--smallest does not apply to a model of --parts linear"),
        ("trees", {"budget_ms": 50}, "--budget-ms does not apply to a model of --method trees"),
    ],
)
def test_an_option_that_the_model_would_ignore_is_an_error(detector, options, message):
    DetectOptions(**options).check_against("synthesis")
    with pytest.raises(InputError, match=message):
        DetectOptions(**options).check_against(detector)


def test_given_boxes_take_no_option_of_the_search():
    with pytest.raises(InputError, match="--boxes has none"):
        partlift.detect("car", "labels.json", boxes=True, smallest=20)


@pytest.mark.parametrize(
    ("command", "common", "special"),
    [
        ("train", "--preset", "--shape-set"),
        ("detect", "--draw", "--budget-ms"),
        ("evaluate", "--report", "--min-side"),
        ("categorize train", "--pose", "--rotations"),
    ],
)
def test_help_has_the_common_options_first_and_those_for_research_last(command, common, special, capsys):
    assert main([*command.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert text.index(common) < text.index("This machine") < text.index("Research") < text.index(special)
