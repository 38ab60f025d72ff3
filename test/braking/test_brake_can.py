import gzip
import math
import re
import shutil
from dataclasses import replace

import can
import cantools
import numpy as np
import polars as pl
import pytest

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.profiles import BrakeDecoder, Profile
from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.can_logs import read_can_log

DBC = """VERSION ""

BO_ 100 OTHER: 8 ECU
 SG_ this line is damaged

BO_ 291 BRAKE: 4 ECU
 SG_ PRESSURE : 0|16@1+ (0.1,0) [0|400] "bar" ECU
 SG_ COUNTER : 24|8@1+ (1,0) [0|255] "" ECU

BO_ 292 BRAKE_2: 8 ECU
"""
PROFILE = (
    "message: BRAKE\nsignal: PRESSURE\nmaximum: 400\nunit: bar\nonset: 5\npeak: 50\nimpulse: 60\n"
)


def pressure_frame(tick, bar):
    data = round(bar * 10).to_bytes(2, "little") + bytes(2)
    return CanFrame(10**18 + tick * 20_000_000, 291, False, False, False, data)


FRAMES = [pressure_frame(tick, 70 if 50 <= tick % 200 < 100 else 0) for tick in range(600)]


@pytest.fixture
def car(tmp_path):
    (tmp_path / "car.dbc").write_text(DBC)
    (tmp_path / "car.yaml").write_text(PROFILE)
    return BrakingParameters(vehicle=str(tmp_path / "car.yaml"), dbc=str(tmp_path / "car.dbc"))


def events(parameters, frames):
    classifier = BrakingClassifier(parameters)
    return [event for frame in frames for event in classifier.on_can(frame)] + classifier.finish()


def write_log(path):
    with can.Logger(path) as log:
        for frame in FRAMES:
            for can_id in (100, 291):
                stamp = frame.stamp / 1e9
                log(can.Message(stamp, can_id, is_extended_id=False, data=frame.data, channel=0))


def test_frames_that_hold_no_reading_do_no_harm(car):
    def spoiled(frame):
        full = replace(frame, stamp=frame.stamp - 1, data=b"\xff\x07\0\0")
        yield from (replace(full, **{flag: True}) for flag in ("is_rtr", "is_error", "is_extended"))
        yield from (replace(full, data=data) for data in (b"", b"\xff\x07", b"\xff" * 4))
        yield from (replace(full, id=292), frame, frame)

    clean = events(car, FRAMES)
    assert [(event.peak, event.unit, event.emergency) for event in clean] == [(70, "bar", True)] * 3
    assert events(car, [one for frame in FRAMES for one in spoiled(frame)]) == clean


@pytest.mark.parametrize("vehicle", ["", "ford"])
def test_frames_without_a_profile_and_dbc_are_refused_aloud(vehicle):
    classifier = BrakingClassifier(BrakingParameters(vehicle=vehicle))
    assert classifier.wants(291)
    with pytest.raises(InputError, match="`vehicle` and `dbc`"):
        classifier.on_can(FRAMES[0])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("BRAKE", "BRAKES", r"car\.dbc: no message BRAKES"),
        ("PRESSURE", "FORCE", "no signal FORCE, only PRESSURE, COUNTER"),
        ("BRAKE", "OTHER", "OTHER is damaged"),
        ("onset: 5", "onset: 0,5", r"car\.yaml.*onset must be a finite number"),
        ("onset: 5", "onset: 55", "onset < peak"),
        ("onset: 5", "onsett: 5", "unknown key onsett"),
        ("onset: 5", "", "onset is missing"),
        ("message: BRAKE", "", "both message and signal"),
        ("400", "40", "maximum is below"),
    ],
)
def test_a_profile_that_does_not_fit_is_refused(car, tmp_path, old, new, cause):
    (tmp_path / "car.yaml").write_text(PROFILE.replace(old, new))
    with pytest.raises(InputError, match=cause):
        BrakingClassifier(car)


@pytest.mark.parametrize("name", ["a.log", "a.log.gz", "a.asc", "a.blf"])
def test_every_log_format_gives_the_same_brakings(car, tmp_path, name):
    write_log(tmp_path / name)
    wanted = list(read_can_log(tmp_path / name, BrakingClassifier(car).wants))
    assert wanted == [frame for frame in read_can_log(tmp_path / name) if frame.id == 291]
    impulses = [event.impulse for event in events(car, wanted)]
    assert impulses == pytest.approx([70] * 3, rel=0.01)


@pytest.mark.parametrize(("name", "bus"), [("a.log", "can1"), ("a.blf", "2"), ("bag", "can1")])
def test_two_buses_that_share_the_brakes_id_are_never_mixed(car, tmp_path, capsys, name, bus):
    path = log_path = tmp_path / name.replace("bag", "a.log")
    with can.Logger(log_path) as log:
        for frame in FRAMES:
            for channel, data in enumerate((b"\xff\x07\0\0", frame.data)):
                stamp = frame.stamp / 1e9 + channel / 100
                log(can.Message(stamp, 291, is_extended_id=False, data=data, channel=channel))
    if name == "bag":
        path = tmp_path / name
        assert main(["convert", str(log_path), "--out", str(path)]) == 0
    command = ["replay", str(path), "--vehicle", car.vehicle, "--dbc", car.dbc, "--out"]
    assert main([*command, str(tmp_path / "mixed")]) == 2
    assert re.search(f"{name}.*0x123 is on the buses.*'{bus}'.*--can-bus", capsys.readouterr().err)
    assert main([*command, str(tmp_path / "one"), "--can-bus", bus]) == 0
    assert pl.read_csv(tmp_path / "one" / "brake_events.csv")["peak"].to_list() == [70] * 3


@pytest.mark.parametrize("wants", [None, (291).__eq__])
def test_a_damaged_log_gives_what_it_can_and_names_the_line(tmp_path, wants):
    path = tmp_path / "cut.log"
    path.write_text("(1.0) can0 064#00\nDROPCOUNT: 2\n(1.1) can0 123#0000\n(1.2) can0 123#000")
    losses = Account("")
    assert list(read_can_log(path, wants, losses))[-1].stamp == 1_100_000_000
    assert losses.dropped.total() == 2
    assert "cut.log: line 2" in losses.notes[0]


@pytest.mark.parametrize(
    ("name", "cut"), [("a.log", 3), ("a.log.gz", 300), ("a.asc", 25), ("a.blf", 300)]
)
def test_a_truncated_log_is_reported(tmp_path, name, cut):
    path, losses = tmp_path / name, Account("")
    write_log(path)
    assert list(read_can_log(path, None, losses))
    assert not losses.notes
    path.write_bytes(path.read_bytes()[:-cut])
    assert list(read_can_log(path, None, losses))
    assert f"{name}: " in losses.notes[0]
    assert "truncated" in losses.notes[0]


def test_a_log_of_another_bus_is_reported(tmp_path):
    write_log(tmp_path / "a.log")
    with pytest.raises(InputError, match="no frame of the brake message"):
        list(read_can_log(tmp_path / "a.log", (1200).__eq__))


@pytest.fixture
def ford(data):
    return BrakingParameters(vehicle="ford", dbc=str(data / "can/ford_lincoln_base_pt.dbc"))


def test_the_ford_logs_give_the_drivers_seven_presses_and_none_of_the_cruise_controls(data, ford):
    found = events(ford, read_can_log(data / "can/ford_driver_braking.log"))
    # The last press goes on to 992 Nm after its window.
    assert [event.peak for event in found] == [484, 608, 444, 388, 304, 484, 828]
    assert not any(event.derived for event in found)
    assert events(ford, read_can_log(data / "can/ford_cruise_braking.log")) == []


def test_a_profile_calibrated_on_the_ford_log_finds_the_same_presses(data, ford, tmp_path):
    log, out = tmp_path / "drive.log.gz", tmp_path / "mine.yaml"
    with open(data / "can/ford_driver_braking.log", "rb") as plain, gzip.open(log, "wb") as packed:
        shutil.copyfileobj(plain, packed)
    options = ["--vehicle", "ford", "--dbc", ford.dbc, "--out", str(out)]
    assert main(["calibrate", str(data / "can/ford_cruise_braking.log"), *options]) == 2
    assert main(["calibrate", str(log), *options]) == 0
    found = events(replace(ford, vehicle=str(out)), read_can_log(log))
    assert [event.peak for event in found[:6]] == [484, 608, 444, 388, 304, 484]
    assert len(found) == 7
    assert 0 < sum(event.emergency for event in found) < 4


@pytest.mark.parametrize(
    ("vehicle", "dbc"),
    [
        ("honda", "honda_civic_touring_2016_can_generated"),
        ("hyundai", "hyundai_2015_ccan"),
        ("vw", "vw_mqb_2010"),
    ],
)
def test_shipped_profiles_decode_as_cantools_does_with_the_whole_dbc(data, vehicle, dbc):
    path, profile = data / f"can/{dbc}.dbc", Profile.load(vehicle)
    decoder = BrakeDecoder(profile, path)
    whole = cantools.database.load_file(path, strict=False).get_message_by_name(profile.message)
    for payload in [b"\xff" * 8, *map(np.random.default_rng(0).bytes, [8] * 30)]:
        value = whole.decode(payload, decode_choices=False)[profile.signal]
        read = decoder.decode(CanFrame(0, whole.frame_id, False, False, False, payload))
        assert read == value if value <= profile.maximum else math.isnan(read)


def test_toyotas_profile_reads_a_dbc_that_cantools_refuses_as_a_whole(data):
    path = data / "can/toyota_2017_ref_pt.dbc"
    with pytest.raises(cantools.database.UnsupportedDatabaseFormatError):
        cantools.database.load_file(path, strict=False)
    decoder = BrakeDecoder(Profile.load("toyota"), path)
    payload = (300).to_bytes(2, "big") + bytes(6)  # ten bits, 0.02 MPa each
    assert decoder.decode(CanFrame(0, 550, False, False, False, payload)) == pytest.approx(6)
