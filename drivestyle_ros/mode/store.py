"""One driver's weights, ratings and past decisions, in SQLite. Each write is a transaction."""

import json
import sqlite3
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.context import CRITERIA, RATED, Context
from drivestyle_ros.mode.result import MODES

APPLICATION_ID = int.from_bytes(b"iDSS", "big")
VERSION = 1
RATINGS_COUNTED = 10  # the latest, for each mode and criterion
DECISIONS_KEPT = 100  # the latest, for each driver
LOCK_WAIT = 1.0  # s

_SCHEMA = (
    f"""CREATE TABLE drivers (
        driver TEXT PRIMARY KEY,
        {", ".join(f"{name} REAL NOT NULL CHECK ({name} BETWEEN 0 AND 1)" for name in CRITERIA)},
        CHECK ({" + ".join(CRITERIA)} > 0))""",
    f"""CREATE TABLE ratings (
        id INTEGER PRIMARY KEY,
        driver TEXT NOT NULL,
        mode TEXT NOT NULL CHECK (mode IN {MODES}),
        criterion TEXT NOT NULL CHECK (criterion IN {RATED}),
        rating REAL NOT NULL CHECK (rating BETWEEN 1 AND 5))""",
    "CREATE INDEX latest_ratings ON ratings (driver, mode, criterion, id)",
    f"""CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        driver TEXT NOT NULL,
        condition TEXT NOT NULL,
        ratings TEXT NOT NULL,
        weights TEXT NOT NULL,
        mode TEXT NOT NULL CHECK (mode IN {MODES}),
        UNIQUE (driver, condition, ratings, weights))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class Store:
    """With no `database` it lives in memory."""

    def __init__(self, database: str, driver: str) -> None:
        self._name, self._driver = database, driver
        with self._named_errors():
            place = Path(database).resolve() if database else ":memory:"
            self._connection = sqlite3.connect(
                place, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False
            )
        # A Pipeline that is only stepped is never closed, and any thread may collect it.
        weakref.finalize(self, self._connection.close)
        try:
            self._check_or_create()
            self.weights, self.ratings = self._read_weights(), self._read_ratings()
            self.decisions = self._read_decisions()
        except InputError:
            self.close()
            raise

    def set_weights(self, weights: Floats) -> None:
        with self._transaction() as run:
            run.execute("REPLACE INTO drivers VALUES (?, ?, ?, ?, ?, ?)", (self._driver, *weights))
        self.weights = weights

    def add_ratings(self, mode: str, ratings: Mapping[str, float]) -> None:
        with self._transaction() as run:
            rows = [(self._driver, mode, name, value) for name, value in ratings.items()]
            run.executemany("INSERT INTO ratings VALUES (NULL, ?, ?, ?, ?)", rows)
        self.ratings = self._read_ratings()

    def add_decision(self, context: Context, mode: int) -> None:
        ratings, weights = (json.dumps(a.tolist()) for a in (context.ratings, context.weights))
        with self._transaction() as run:
            run.execute(
                "REPLACE INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)",
                (self._driver, context.condition, ratings, weights, MODES[mode]),
            )
            run.execute(
                """DELETE FROM decisions WHERE id IN (SELECT id FROM decisions
                    WHERE driver = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
                (self._driver, DECISIONS_KEPT),
            )
        others = [past for past in self.decisions if context.similarity(past[0]) < 1]
        self.decisions = [(context, mode), *others][:DECISIONS_KEPT]

    def close(self) -> None:
        self._connection.close()

    def _check_or_create(self) -> None:
        with self._transaction() as run:
            owner, version, schema_changes = (
                run.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "schema_version")
            )
            if (owner, version, schema_changes) == (0, 0, 0):
                for statement in _SCHEMA:
                    run.execute(statement)
            elif owner != APPLICATION_ID:
                raise ValueError("it belongs to another program")
            elif version != VERSION:
                raise ValueError(f"it has version {version}, this release reads {VERSION}")
            elif (verdict := run.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise ValueError(f"it is corrupt: {' '.join(verdict.split())}")

    def _read_weights(self) -> Floats:
        with self._named_errors():
            query = f"SELECT {', '.join(CRITERIA)} FROM drivers WHERE driver = ?"
            row = self._connection.execute(query, (self._driver,)).fetchone()
            return np.array(row or [1 / len(CRITERIA)] * len(CRITERIA), dtype=np.float64)

    def _read_ratings(self) -> Floats:
        """A row per mode, NaN where the driver gave none."""
        query = """SELECT avg(rating) FROM (SELECT rating FROM ratings
            WHERE driver = ? AND mode = ? AND criterion = ? ORDER BY id DESC LIMIT ?)"""
        keys = [(self._driver, mode, name, RATINGS_COUNTED) for mode in MODES for name in RATED]
        with self._named_errors():
            means = [self._connection.execute(query, key).fetchone()[0] for key in keys]
        return np.array(means, dtype=np.float64).reshape(len(MODES), len(RATED))

    def _read_decisions(self) -> list[tuple[Context, int]]:
        """The latest first."""

        def table(text: str, *shape: int) -> Floats:
            return np.array(json.loads(text), dtype=np.float64).reshape(*shape, len(CRITERIA))

        query = """SELECT condition, ratings, weights, mode FROM decisions
            WHERE driver = ? ORDER BY id DESC"""
        with self._named_errors():
            rows = self._connection.execute(query, (self._driver,))
            return [
                (Context(condition, table(ratings, len(MODES)), table(weights)), MODES.index(mode))
                for condition, ratings, weights, mode in rows
            ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._named_errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise InputError(f"{self._name}: cannot use the mode database: {error}") from error
