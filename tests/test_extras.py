import pytest

from partlift import InputError, extras


def test_a_missing_extra_gives_the_command_that_installs_all_of_it():
    with pytest.raises(InputError, match=r'pip install "av==\d+\.\*" "fastapi[^"]*" "uvicorn[^"]*"$'):
        extras.require("a_module_that_is_not_there", extra="studio")
