import pytest

import partlift
from partlift.cli import main
from partlift.errors import InputError
from partlift.options import TrainOptions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "trees", "preset": "fast"}, "--preset does not apply to --method trees"),
        ({"method": "linkage", "shape": "cuboid"}, "--shape does not apply to --method linkage"),
        ({"parts": "linear", "structure": "dpm"}, "--structure does not apply to --parts linear"),
        ({"method": "trees", "structure": "dpm", "no_refinement": True}, "does not apply to --structure dpm"),
    ],
)
def test_an_option_that_the_method_would_ignore_is_an_error(options, message):
    with pytest.raises(InputError, match=message):
        TrainOptions(**options)


def test_given_boxes_take_no_option_of_the_search():
    with pytest.raises(InputError, match="--boxes has none"):
        partlift.detect("car", "labels.json", boxes=True, smallest=20)


@pytest.mark.parametrize(
    ("command", "common", "special"),
    [("train", "--preset", "--shape-set"), ("detect", "--draw", "--budget-ms")],
)
def test_help_has_the_common_options_first_and_those_for_research_last(command, common, special, capsys):
    assert main([command, "--help"]) == 0
    text = capsys.readouterr().out
    assert text.index(common) < text.index("This machine") < text.index("Research") < text.index(special)
