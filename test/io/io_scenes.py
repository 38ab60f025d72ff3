"""A small generated scene in several layouts, and comparisons of recordings."""

import numpy as np
import polars as pl

from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.formats.ngsim import HEADERLESS
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.recording import MEASURES

FOOT = 0.3048
START = 1118846979000  # ms, on the day US-101 was filmed
IN_FEET = ("Local_X", "Local_Y", "v_Length", "v_Width", "v_Vel", "Space_Headway")


def ngsim_table(vehicles=6, frames=30):
    """Vehicle n drives lane 1 + n % 3 at 40 + n ft/s, with its front at 1000 + 90 n ft."""
    n, k = (grid.ravel() for grid in np.mgrid[1 : vehicles + 1, 1 : frames + 1])
    given = {
        "Vehicle_ID": n,
        "Frame_ID": k,
        "Global_Time": START + 100 * k,
        "Local_X": 12 * (n % 3) + 6.25,
        "Local_Y": (1000 + 90 * n + (40 + n) * k / 10).round(3),
        "v_Length": 15.5,
        "v_Width": 6.5,
        "v_Class": 2,
        "v_Vel": 40.0 + n,
        "Lane_ID": 1 + n % 3,
    }
    return pl.DataFrame({name: given.get(name, 0) for name in HEADERLESS[18]})


def read_saved(table, folder, **options):
    table.write_csv(folder / "scene.csv")
    return read_dataset(folder / "scene.csv", InputOptions(**options))


def assert_same_rows(one, other, atol=1e-9):
    for name in ("ids", "kind"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    for name in MEASURES:
        np.testing.assert_allclose(getattr(one, name), getattr(other, name), atol=atol, rtol=0)


def assert_same_recording(one, other, atol=1e-9):
    assert (one.ego_id, one.road) == (other.ego_id, other.road)
    np.testing.assert_array_equal(one.stamps, other.stamps)
    assert_same_rows(one, other, atol)


def assert_balanced(account, rows):
    assert account["rows"] == rows
    assert account["used"] + account["duplicate"] + sum(account["dropped"].values()) == rows


def bend(s, d, radius=300.0, turn=0.7, origin=(81234.5, -4321.0)):
    """x, y and heading on a circle that curves left (right for a negative radius)."""
    heading = turn + np.asarray(s) / radius
    arm = radius - np.asarray(d)
    return origin[0] + arm * np.sin(heading), origin[1] - arm * np.cos(heading), heading
