import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from mode.mode_frames import frame

from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.commands import ModeWeights, RideRating, RoadCondition
from drivestyle_ros.mode.context import Context
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.mode.store import DECISIONS_KEPT, Store

# A tiny page cache makes SQLite write to the file itself before the transaction commits.
KILLED_WRITER = """
import os, signal, sys
from drivestyle_ros.mode.store import Store

class Ratings(dict):
    def items(self):
        return [("economy", 1.0)] * 20_000 + [("reaction", Fatal())]

class Fatal:
    def __conform__(self, protocol):
        os.kill(os.getpid(), signal.SIGKILL)

store = Store(sys.argv[1], "ann")
store.add_ratings("normal", {"comfort": 2.0})
store._connection.execute("PRAGMA cache_size = 1")
store.add_ratings("normal", Ratings())
"""


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "modes.db"
    Store(str(path), "ann").close()
    return path


def opened(path, driver="ann"):
    return closing(ModeSelector(ModeParameters(database=str(path), driver=driver)))


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_each_driver_gets_their_own_weights_and_ratings_back(database):
    awkward = "o'brien; DROP TABLE ratings"
    with opened(database) as selector:
        selector.command(ModeWeights(0, 0, 0, 0, 1))
    with opened(database, awkward) as selector:
        selector.command(RideRating("defensive", 5, 5, 5))
    for driver, mode in (("ann", "aggressive"), (awkward, "defensive"), ("new", "normal")):
        with opened(database, driver) as selector:
            assert selector.step(frame(0), None).mode == mode


def test_a_decision_of_an_earlier_run_is_reused(database):
    with opened(database) as selector:
        selector.command(RoadCondition("wet"))
        selector.step(frame(0), None)
    with opened(database) as selector:
        assert selector.step(frame(0), None).mode == "normal"
        selector.command(RoadCondition("wet"))
        mode = selector.step(frame(0.1), None)
    assert (mode.mode, mode.reason) == ("defensive", "reused")


def test_nothing_is_remembered_without_a_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with opened("") as selector:
        selector.command(ModeWeights(0, 0, 0, 0, 1))
    with opened("") as selector:
        assert selector.step(frame(0), None).mode == "normal"
    assert not list(tmp_path.iterdir())


def test_old_ratings_and_decisions_give_way():
    with closing(Store("", "ann")) as store:
        for rating in [1.0] * 5 + [4.0] * 10:
            store.add_ratings("normal", {"comfort": rating})
        for rating in np.linspace(1, 5, DECISIONS_KEPT + 20):
            store.add_decision(Context("dry", np.full((3, 5), rating), np.full(5, 0.2)), 1)
        assert store.ratings[1, 0] == 4
        assert len(store.decisions) == len(store._read_decisions()) == DECISIONS_KEPT


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(database):
    size = database.stat().st_size
    command = [sys.executable, "-c", KILLED_WRITER, str(database)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert database.stat().st_size > 2 * size, "the write had not reached the file"
    with closing(Store(str(database), "ann")) as store:
        np.testing.assert_equal(store.ratings[1], [2.0, np.nan, np.nan])


def overwrite_pages(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xa5" * (len(content) - 4096))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_text("driver,rating\n" * 50), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "malformed|corrupt"),
        (overwrite_pages, "malformed|corrupt"),
        (lambda path: execute(path, "PRAGMA user_version = 2"), "version 2"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "another program"),
        (lambda path: execute(path, "DROP TABLE ratings"), "no such table"),
        (
            lambda path: execute(
                path, "INSERT INTO decisions VALUES (1, 'ann', 'dry', '[1]', '[1]', 'normal')"
            ),
            "shape",
        ),
    ],
)
def test_a_database_that_does_not_fit_is_refused_by_name_and_left_alone(database, damage, cause):
    damage(database)
    before = database.read_bytes()
    with pytest.raises(InputError, match=rf"modes\.db.*({cause})"):
        opened(database)
    assert database.read_bytes() == before
    assert list(database.parent.iterdir()) == [database]


def test_a_locked_database_costs_one_frame(database, monkeypatch):
    monkeypatch.setattr("drivestyle_ros.mode.store.LOCK_WAIT", 0.01)
    with opened(database) as selector, closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked"):
            selector.step(frame(0), None)
        assert selector.step(frame(0.1), None).mode == "normal"
