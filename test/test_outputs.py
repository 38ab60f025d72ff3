"""Outputs appear whole or not at all, and never replace anything."""

import pytest

from drivestyle_ros.core.outputs import staged
from drivestyle_ros.errors import InputError


def write(target, meanwhile=lambda: None):
    with staged(target) as draft:
        draft.mkdir()
        (draft / "table.csv").write_text("ours")
        meanwhile()


def test_an_empty_folder_is_filled_in_place(tmp_path):
    inode = tmp_path.stat().st_ino
    write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
    assert tmp_path.stat().st_ino == inode


@pytest.mark.parametrize("name", [".", "new"])
def test_a_failure_leaves_nothing(tmp_path, name):
    with pytest.raises(ZeroDivisionError):
        write(tmp_path / name, lambda: 1 / 0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [".", "new"])
def test_a_file_that_appears_meanwhile_is_kept(tmp_path, name):
    theirs = tmp_path / name / "table.csv"

    def appear():
        theirs.parent.mkdir(exist_ok=True)
        theirs.write_text("theirs")

    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / name, appear)
    assert theirs.read_text() == "theirs"
