"""drivestyle diff."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from report.scripted import FOLLOWER, braking, drive, frame, write_results

from drivestyle_ros.cli.main import main
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report.diff import compare
from drivestyle_ros.report.journal import Journal
from drivestyle_ros.style.result import Style
from drivestyle_ros.traffic.frames import NO_VEHICLE


def decided(frames, **changes):
    return [(*results, replace(decision, **changes)) for *results, decision in frames]


def spans_of(comparison):
    return [(span["aspect"], span["start"], span["end"]) for span in comparison["spans"]]


@pytest.fixture
def pair(tmp_path):
    def folders(first, second):
        return [
            write_results(tmp_path / name, own if isinstance(own, dict) else {"drive": own})
            for name, own in (("a", first), ("b", second))
        ]

    return folders


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main(["diff", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return command


def test_text_that_the_locale_lacks_is_escaped(pair):
    calm = drive(2)
    folders = pair({"Köln": calm}, {"Köln": decided(calm, action="abort")})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-m", "drivestyle_ros", "diff", *folders]
    done = subprocess.run(command, env=ascii_only, capture_output=True, check=False)
    assert rb"K\xf6ln" in done.stdout
    assert not done.stderr


def test_a_refusal_comes_with_its_span_reasons_gap_styles_and_parameters(tmp_path, run):
    calm = drive(5, follower_style=Style.ORDINARY)
    a = write_results(tmp_path / "a", {"x": calm}, parameters={"style": {"model": "", "n": 1}})
    changed = {"style": {"model": "new.json", "n": 1}}
    b = write_results(tmp_path / "b", {"x": drive(5, 2.0, 3.0)}, parameters=changed)
    status, text = run(a, b)
    assert status == 0
    assert text.splitlines()[2:] == [
        "parameter style.model: '' in A, 'new.json' in B",
        "",
        "x",
        "  2.00 to 2.90 s, 10 frame(s): left lane",
        f"    A: permitted, {EXPLANATIONS['clear']} (normal mode)",
        f"    B: refused, {EXPLANATIONS['aggressive_follower']} (normal mode)",
        f"       vehicle {FOLLOWER} (ordinary in A, aggressive in B):"
        " gap 15.0 m, required 24.5 m, 40% of it for style",
        "",
        "The decisions differ in 10 of 50 frames: left lane in 10.",
    ]
    assert json.loads(run(a, b, "--json")[1]) == compare(a, b)


def test_equal_replays_agree_even_over_two_laps(pair, run):
    laps = drive(2) + drive(2, 1.0, 1.5)
    assert "agree in all 40 frames" in run(*pair(laps, laps))[1]


def test_each_aspect_has_its_own_spans_and_agreement_ends_one(pair, run):
    frames = drive(1)
    changed = decided(frames, mode="defensive")
    for k in (2, 3, 6):
        changed[k] = decided([changed[k]], action="change_left", reason="faster_lane")[0]
    folders = pair(frames, changed)
    expected = [("mode", 0.0, 0.9), ("advice", 0.2, 0.3), ("advice", 0.6, 0.6)]
    assert spans_of(compare(*folders)) == expected
    assert "and 2 more spans" in run(*folders, "--limit", "1")[1]


def test_numbers_that_differ_under_equal_verdicts_are_reported(pair, run):
    text = run(*pair(drive(1), decided(drive(1), target_speed=20.5)))[1]
    assert "target_speed differs in 10 frame(s), by up to 0.500 m/s" in text


def test_a_frame_that_both_saw_and_only_one_decided_is_a_difference(pair):
    assert spans_of(compare(*pair(drive(2), drive(2, ego_id=NO_VEHICLE)))) == [("ego", 0.0, 1.9)]


def test_a_late_start_and_an_early_end_are_named_and_are_no_difference(pair, run):
    frames = drive(5, 2.0, 3.0)
    assert run(*pair(frames[:-3], frames[8:]))[1].splitlines()[2:] == [
        "only in A, so not compared: drive, 0.00 to 0.70 s, 8 frame(s)",
        "only in B, so not compared: drive, 4.70 to 4.90 s, 3 frame(s)",
        "",
        "The decisions agree in all 39 frames.",
    ]


def test_differences_that_a_late_start_can_cause_are_told_apart(pair, run):
    times = range(70)
    folders = pair([frame(t) for t in times], [frame(t, t in (3, 68, 69)) for t in times[1:]])
    comparison = compare(*folders)
    found = [(span["start"], span["unequal_history"]) for span in comparison["spans"]]
    assert found == [(3.0, True), (68.0, False)]
    assert (comparison["differing_frames"], comparison["unequal_history_frames"]) == (3, 1)
    text = run(*folders)[1]
    assert "differ in 2 of 69 frames" in text
    assert "Another 1 differ" in text


@pytest.mark.parametrize("seed", range(4))
def test_pairing_is_that_of_the_stamps_at_any_rate_with_frames_lost(pair, seed):
    random = np.random.default_rng(seed)
    times = np.arange(60) / random.uniform(5, 60)
    kept, refused = random.random((2, 2, 60)) < [[[0.8]], [[0.3]]]
    sides = [
        [frame(times[k], refused[side, k]) for k in np.flatnonzero(kept[side])] for side in (0, 1)
    ]
    comparison = compare(*pair(*sides))
    assert comparison["frames"] == kept.all(0).sum()
    assert comparison["differing_frames"] == (kept.all(0) & (refused[0] != refused[1])).sum()
    alone = [sum(run["frames"] for run in runs) for runs in comparison["unpaired_frames"].values()]
    assert alone == [(kept[0] & ~kept[1]).sum(), (kept[1] & ~kept[0]).sum()]


@pytest.mark.parametrize("live", [True, False], ids=["recorder", "replayed bag"])
def test_each_lap_of_a_looped_run_is_compared_with_the_one_replay(tmp_path, live):
    laps = drive(3, 1.0, 1.5)[8:] + drive(3, 1.0, 1.6) + drive(2, 1.0, 1.5)
    once, looped = write_results(tmp_path / "once", {"file": drive(3, 1.0, 1.5)}), tmp_path / "loop"
    if live:
        with Journal(looped, "live") as journal:
            for results in laps:
                journal.add(*results)
            journal.save()
    else:
        write_results(looped, {"bag": laps})
    comparison = compare(once, looped)
    (span,) = comparison["spans"]
    assert (span["lap"], span["start"], span["frames"], comparison["frames"]) == (2, 1.5, 1, 72)
    assert span["second"]["styles"] == {"first": "aggressive", "second": "aggressive"}
    missed = [(run["lap"], run["start"]) for run in comparison["unpaired_frames"]["first"]]
    assert missed == [(1, 0.0), (3, 2.0)]
    assert compare(looped, once)["differing_frames"] == 1


def test_recordings_with_no_stamp_in_common_are_taken_to_start_together(pair, run):
    text = run(*pair(drive(1), drive(9)[80:]))[1]
    assert "taken to start together" in text
    assert "agree in all 10 frames" in text


def test_recordings_are_paired_by_name_unless_each_folder_has_one(pair, tmp_path):
    a, b = pair({"=1": drive(1), "old": drive(1)}, {"new": drive(1), "=1": drive(1, 0.5, 0.6)})
    comparison = compare(a, b)
    assert comparison["unpaired"] == {"first": ["old"], "second": ["new"]}
    assert spans_of(comparison) == [("left lane", 0.5, 0.5)]
    file = write_results(tmp_path / "file", {"file": drive(1)})
    bag = write_results(tmp_path / "bag", {"bag": drive(1, 0.5, 0.6)})
    (span,) = compare(file, bag)["spans"]
    assert span["second"]["styles"] == {"first": "aggressive", "second": "aggressive"}


def test_replays_of_can_logs_have_nothing_to_compare(pair, run):
    assert "no decisions to compare" in run(*pair([braking(1)], [braking(2)]))[1]


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("summary.json", None, "it has no summary.json"),
        ("summary.json", lambda text: text[:40], "not a replay's summary"),
        ("summary.json", lambda _: "[1]", "not a replay's summary"),
        ("summary.json", lambda text: text.replace('version": 1', 'version": 9'), "format 9"),
        ("decisions.csv", None, "decisions.csv"),
        ("decisions.csv", lambda text: text.replace("action", "act"), "action"),
        ("decisions.csv", lambda text: re.sub(",0.10*,", ",,", text), "line 3: no recording or"),
        ("decisions.csv", lambda text: text[:-40], "truncated"),
    ],
)
def test_a_folder_that_is_no_replay_is_refused_with_the_cause(pair, run, file, spoil, cause):
    a, b = pair(drive(1), drive(1))
    if spoil:
        (b / file).write_text(spoil((b / file).read_text()))
    else:
        (b / file).unlink()
    status, text = run(a, b)
    assert status == 2
    assert str(b) in text
    assert cause in text


def test_unrelated_replays_are_refused(pair, run):
    status, text = run(*pair({"a": drive(1), "b": drive(1)}, {"c": drive(1)}))
    assert (status, "no recording in common" in text) == (2, True)
