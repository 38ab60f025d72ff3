import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.io.account import Account
from drivestyle_ros.io.ordering import MEASURES, as_table, in_order

KEYS = st.integers(-2, 2) | st.integers(-(2**63), 2**63 - 1)


@given(st.lists(st.tuples(KEYS, KEYS, st.none() | st.floats(0, 2)), min_size=1, max_size=20))
def test_rows_are_sorted_and_the_least_of_rivals_is_kept(rows):
    table = pl.DataFrame(rows, {"stamp": pl.Int64, "id": pl.Int64, "s": pl.Float64}, orient="row")
    table = table.with_columns(pl.lit(1.0).alias(name) for name in MEASURES[1:])
    account = Account("")
    found = as_table(in_order(pl.concat([table[:3], table[3:]], rechunk=False), account))
    least = table.group_by("stamp", "id").agg(pl.col("s").min()).sort("stamp", "id")
    assert found.select("stamp", "id", "s").rows() == least.rows()
    assert account.duplicate == len(rows) - len(set(rows))
    assert account.dropped.total() == len(set(rows)) - len(least)
