"""Headway, time to collision and lane changes, against the data's own columns and SUMO's."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from drivestyle_ros.io.formats.ngsim import HEADERLESS
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.replay import replay
from drivestyle_ros.traffic.parameters import CAR_LENGTH

FOOT = 0.3048
ROW = ["recording", "vehicle_id", "frame"]


def by_frame(table):
    return table.assign(frame=(table["time"] * 10).round().astype(int))


@pytest.fixture(scope="module")
def scenes(data):
    files = sorted((data / "ngsim/scenes").glob("*.txt"))
    tables = [pd.read_csv(file, sep=r"\s+", names=HEADERLESS[18]) for file in files]
    raw = pd.concat(
        table.assign(recording=file.stem, frame=table["Frame_ID"] - table["Frame_ID"].min())
        for file, table in zip(files, tables, strict=True)
    )
    raw = raw.rename(columns={"Vehicle_ID": "vehicle_id"}).sort_values(ROW, ignore_index=True)
    return raw, replay(files, jobs=1).to_pandas()


def test_leader_headway_and_time_to_collision_are_ngsim_s(scenes):
    raw, results = scenes
    rows = by_frame(results.vehicles).merge(raw, on=ROW, validate="1:1")
    assert len(rows) == len(raw)
    assert (rows["leader_id"].fillna(0) == rows["Preceding"]).mean() > 0.97
    ahead = raw[[*ROW, "v_Length", "v_Vel"]].rename(columns={"vehicle_id": "Preceding"})
    rows = rows.merge(ahead, on=["recording", "Preceding", "frame"], suffixes=("", "_ahead"))
    gap = (rows["Space_Headway"] - rows["v_Length_ahead"]) * FOOT
    closing = (rows["v_Vel"] - rows["v_Vel_ahead"]) * FOOT
    assert (rows["gap"] - gap).abs().quantile(0.95) < 0.5
    assert (rows["time_headway"] / rows["Time_Headway"] - 1).abs().quantile(0.95) < 0.06
    near = (gap / closing).between(0, 10)
    assert near.sum() > 1000
    assert (rows["time_to_collision"] * closing / gap - 1)[near].abs().median() < 0.1


def test_leader_and_headway_are_highd_s(data):
    tracks = data / "highd_layout/01_tracks.csv"
    ours = by_frame(replay(tracks).to_pandas().vehicles)
    raw = pd.read_csv(tracks).eval("frame = frame - 1")
    rows = ours.merge(raw, left_on=["vehicle_id", "frame"], right_on=["id", "frame"])
    assert len(rows) == len(raw)
    led = rows.query("precedingId > 0")  # it has none where the leader's lane was cut off
    assert (led["leader_id"].fillna(0) == led["precedingId"]).mean() > 0.97
    assert (led["gap"] - led["dhw"]).abs().quantile(0.95) < 0.1
    assert (led["gap"] / led["speed"] - led["thw"]).abs().quantile(0.95) < 0.1


def test_a_leader_without_a_track_has_a_headway_and_no_id(data):
    raw = pd.read_csv(data / "ngsim/us101_lane_changers.csv").query("Vehicle_ID == 31").head(400)
    rows = replay(raw).to_pandas().vehicles
    assert rows["leader_id"].isna().all()
    assert np.nanmedian(abs(rows["time_headway"].to_numpy() - raw["Time_Headway"])) < 0.1


def test_a_follower_is_not_named_across_a_vehicle_without_a_track():
    time = np.arange(30) / 10
    tracks = {1: (60, np.where(time < 2, 2, 1), np.nan), 2: (0, 1, 25.0), 3: (-30, 1, np.nan)}
    table = pd.concat(
        pd.DataFrame({"time": time, "id": k, "s": s + 20 * time, "lane": lane, "spacing": spacing})
        for k, (s, lane, spacing) in tracks.items()
    )
    assert replay(table).lane_changes["follower_id"].to_list() == [None]
    assert replay(table.drop(columns="spacing")).lane_changes["follower_id"].to_list() == [2]


@pytest.mark.parametrize(("offset", "collide"), [(1.2, True), (1.4, False)])
def test_a_motorcycle_that_has_room_to_pass_within_the_lane_is_in_no_conflict(offset, collide):
    time = np.arange(40) / 10
    tracks = {1: (15, 10, -1.0, 1.8), 2: (0, 14, -1.0 - offset, 0.8)}
    table = pd.concat(
        pd.DataFrame({"time": time, "id": k, "s": s + v * time, "speed": v, "d": d, "width": width})
        for k, (s, v, d, width) in tracks.items()
    )
    rear = replay(table, InputOptions(lane_widths="3.6")).drivers.row(1, named=True)
    assert (rear["time_critical"] > 2) == collide
    assert (rear["min_time_to_collision"] is not None) == collide
    assert (rear["max_deceleration_to_avoid_crash"] > 0) == collide
    assert collide or rear["min_time_headway"] > CAR_LENGTH / 14


def test_the_lane_changes_are_ngsim_s_without_those_that_only_touch_the_line(scenes):
    raw, results = scenes

    def changes(rows):
        before = rows.groupby(ROW[:2])["Lane_ID"].shift()
        rows = rows.assign(before=before)[before.notna() & (before != rows["Lane_ID"])]
        return set(rows[[*ROW[:2], "before", "Lane_ID"]].itertuples(index=False, name=None))

    lanes, margin = raw.groupby("Lane_ID")["Local_X"], 0.5 / FOOT
    left, right = (lanes.transform("quantile", share) for share in (0.001, 0.999))
    within = raw["Local_X"].between(left + margin, right - margin)
    within &= raw["Lane_ID"] <= 6  # a ramp runs into lane 6 with no move sideways
    table = results.lane_changes
    ours = set(table[[*ROW[:2], "from_lane", "to_lane"]].itertuples(index=False, name=None))
    assert changes(raw[within]) <= ours
    assert len(changes(raw[within])) > 40
    assert {change[:3] for change in ours} <= {change[:3] for change in changes(raw)}
    assert ((table["side"] == "left") == (table["to_lane"] < table["from_lane"])).all()
    crossed = by_frame(table).merge(raw, on=ROW)
    assert (crossed["follower_id"].fillna(0) == crossed["Following"]).mean() > 0.9


def test_data_with_only_lanes_has_all_its_changes_and_no_made_up_duration(data):
    raw = pd.read_csv(data / "highsim/i75.csv").sort_values(["vehicle_id", "time"])
    real = raw[raw.groupby("vehicle_id")["lane"].diff().fillna(0) != 0]
    results = replay(raw).to_pandas()
    ours = results.lane_changes.sort_values(["vehicle_id", "time"])
    assert len(ours) == results.drivers["lane_changes"].sum() == 77
    assert ours[["time", "vehicle_id", "to_lane"]].to_numpy() == pytest.approx(
        real[["time", "vehicle_id", "lane"]].to_numpy()
    )
    assert ours["duration"].isna().all()


def test_where_no_lane_is_known_no_count_of_changes_is_made_up():
    table = pd.DataFrame({"time": np.arange(20) / 10, "id": 1, "d": -1.8}).eval("s = 20 * time")
    assert replay(table).to_pandas().drivers["lane_changes"].isna().all()
    assert replay(table, InputOptions(lane_widths="3.6")).drivers["lane_changes"].to_list() == [0]


def test_the_guard_says_what_it_says_when_the_changer_is_the_ego(scenes, data):
    changes = scenes[1].lane_changes.query("recording == 'us101_22' and to_lane < 6")
    changes = changes.drop_duplicates("guard_reason")
    assert set(changes["guard_permitted"]) == {True, False}
    for change in changes.itertuples():
        own = replay(data / "ngsim/scenes/us101_22.txt", InputOptions(ego=change.vehicle_id))
        decision = own.decisions.filter(time=change.guard_time).row(0, named=True)
        assert decision[f"{change.side}_permitted"] == change.guard_permitted
        assert decision[f"{change.side}_reason"] == change.guard_reason


def test_drivers_sum_up_the_vehicles_rows(scenes):
    rows = scenes[1].vehicles
    rows = rows.assign(seconds=rows.groupby(ROW[:2])["time"].diff().fillna(0))
    tracks, drivers = rows.groupby(ROW[:2]), scenes[1].drivers.set_index(ROW[:2]).sort_index()
    judged = rows.query("style != 'unknown'")
    expected = {
        "first_time": tracks["time"].min(),
        "time_tracked": tracks["time"].max() - tracks["time"].min(),
        "min_time_to_collision": tracks["time_to_collision"].min(),
        "max_deceleration_to_avoid_crash": tracks["deceleration_to_avoid_crash"].max(),
        "aggressiveness": judged.groupby(ROW[:2])["aggressiveness"].mean(),
        "time_following": (rows["seconds"] * (rows["time_headway"] < 3))
        .groupby(tracks.ngroup())
        .sum()
        .set_axis(drivers.index),
        "preferred_headway": tracks["preferred_headway"].last(skipna=False),
    }
    for name, values in expected.items():
        values = values.reindex(drivers.index).to_numpy()
        assert drivers[name].to_numpy() == pytest.approx(values, nan_ok=True, abs=1e-6), name
    travelled = tracks["s"].last() - tracks["s"].first()
    assert (drivers["distance"] - travelled).abs().quantile(0.95) < 1
    held = judged.groupby(ROW[:2])["style"].value_counts(normalize=True)
    for key, driver in drivers.query("style != 'unknown'").iterrows():
        assert held[(*key, driver["style"])] == pytest.approx(held[key].max())
        assert driver["style_held"] == pytest.approx(held[key].max())


NETWORK = """<net version="1.20"><edge id="road" from="a" to="b">
<lane id="road_0" index="0" speed="40" length="2000" shape="0,-1.6 2000,-1.6"/></edge>
<junction id="a" type="dead_end" x="0" y="0" incLanes="" intLanes=""/>
<junction id="b" type="dead_end" x="2000" y="0" incLanes="road_0" intLanes=""/></net>"""
ROUTES = f"""<routes><route id="r" edges="road"/>
<vType id="DEFAULT_VEHTYPE" length="{CAR_LENGTH}" carFollowModel="IDM" tau="0.6" speedDev="0"/>
<vType id="car" length="{CAR_LENGTH}" maxSpeed="8" sigma="0"/>
<vehicle id="slow" type="car" route="r" depart="0" departPos="250" departSpeed="8"/>
<vehicle id="fast" route="r" depart="0" departPos="10" departSpeed="33"/></routes>"""


def test_time_to_collision_and_deceleration_are_those_of_sumo_s_safety_device(tmp_path):
    libsumo = pytest.importorskip("libsumo")
    (tmp_path / "net.xml").write_text(NETWORK)
    (tmp_path / "routes.xml").write_text(ROUTES)
    files = {
        "net-file": "net",
        "route-files": "routes",
        "fcd-output": "fcd",
        "device.ssm.file": "ssm",
    }
    options = {name: tmp_path / f"{file}.xml" for name, file in files.items()}
    options |= {"step-length": 0.1, "xml-validation": "never", "precision": 4}
    ssm = {"explicit": "fast", "measures": "TTC DRAC", "thresholds": "99 0", "range": 200}
    options |= {f"device.ssm.{k}": v for k, v in (ssm | {"trajectories": True}).items()}
    libsumo.start(["sumo", *(f"--{name}={value}" for name, value in options.items())])
    libsumo.simulationStep(25)
    libsumo.close()
    conflict = ElementTree.parse(tmp_path / "ssm.xml").find("conflict")
    sumo = pd.DataFrame(
        {
            name: pd.to_numeric(conflict.find(f"{name}Span").get("values").split(), "coerce")
            for name in ("time", "TTC", "DRAC")
        }
    )
    ours = by_frame(replay(tmp_path / "fcd.xml").to_pandas().vehicles)
    rows = ours.query("leader_id == 'slow'").merge(by_frame(sumo).query("TTC < 15"), on="frame")
    assert len(rows) > 80
    # The smoothed speed lags where the braking eases.
    for ours, theirs in (("time_to_collision", "TTC"), ("deceleration_to_avoid_crash", "DRAC")):
        error = abs(rows[ours] / rows[theirs] - 1)
        assert error.median() < 0.01
        assert error.max() < 0.3
