"""report.html, used in headless Chromium as a person would use it."""

import math
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from report.scripted import FOLLOWER, LEADER, SPEED, braking, drive, frame, write_results

from drivestyle_ros.cli.main import main
from drivestyle_ros.io.account import Account
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report import page_thinning
from drivestyle_ros.report.page import write_page
from drivestyle_ros.traffic.frames import NO_VEHICLE


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("the page is tested in Chromium, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(offline=True)


@pytest.fixture
def visit(tab):
    """Opens a folder's page; any script error, or request for another file, fails the test."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "request": lambda request: "report.html" in request.url or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def opened(folder, place=""):
        tab.goto((folder / "report.html").as_uri() + place)
        tab.wait_for_selector("body[data-ready]")
        return tab

    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def show(visit, tmp_path):
    def shown(recordings, inputs=(), place=""):
        write_page(write_results(tmp_path, recordings, inputs))
        return visit(tmp_path, place)

    return shown


def says(page, selector, *texts):
    for text in texts:
        expect(page.locator(selector)).to_contain_text(text)


def car(page, vehicle_id):
    return page.locator(f"#road [data-vehicle='{vehicle_id}']")


def test_the_chosen_gap_and_a_prediction_are_shown(show):
    *others, decision = frame(0)
    decision = replace(decision, signal="left", gap_follower_id=FOLLOWER)
    page = show({"drive": [(*others, decision), frame(0.1)]}, place=f"#time=0&vehicle={LEADER}")
    says(page, "#chosen-gap", "Signalling left", f"ahead of vehicle {FOLLOWER}")
    says(page, "#vehicle", "100.0 ± 4.2")


def test_an_earlier_release_s_folder_is_shown(visit, data, tmp_path):
    write_page(data / "stored/024deef/results", tmp_path / "report.html")
    page = visit(tmp_path)
    says(page, "#decision", "Advice")
    page.locator("#decision [data-vehicle]").first.click()
    says(page, "#vehicle", "aggressiveness")


def test_an_engineer_finds_why_a_gap_was_refused_at_second_41(show):
    page = show({"drive": drive()})
    page.fill("#time", "40.9")
    says(page, "#left", "permitted")
    page.fill("#time", "41")
    says(page, "#left", "refused", EXPLANATIONS["aggressive_follower"], f"vehicle {FOLLOWER}")
    says(page, "#left", "▲ aggressive", "gap 15.0 m, required 24.5 m, 40 % of it for style")
    says(page, "#road", "15.0 m, needs 24.5")


def test_a_click_on_a_vehicle_shows_its_traits_primitives_and_scores(show):
    page = show({"drive": drive(2)})
    says(page, f"#road [data-vehicle='{FOLLOWER}']", "▲")
    says(page, f"#road [data-vehicle='{LEADER}']", "■")
    car(page, FOLLOWER).click()
    says(page, "#vehicle", f"Vehicle {FOLLOWER}", "0.73 ± 0.12 s", "rear primitive, no. 13")
    says(page, "#vehicle", "not observed")
    says(page, "#vehicle", "0 to 10.91", "1 to 86.4", "1 to 7\N{EN DASH}")


def test_changes_can_be_stepped_through_filtered_and_sent_as_a_link(show):
    page = show({"drive": drive()})
    page.click("#next")
    says(page, "#decision", "Decision at 41 s")
    page.keyboard.press("ArrowRight")
    says(page, "#decision", "Decision at 43 s")
    page.select_option("#reason", "aggressive_follower")
    page.click("#change-list tbody tr")
    car(page, LEADER).click()
    page.reload()
    says(page, "#decision", "Decision at 41 s")
    says(page, "#vehicle", f"Vehicle {LEADER}")


def test_the_timeline_seeks_and_play_runs_to_the_end(show):
    page = show({"drive": drive(4, 2.0, 3.0)})
    page.locator("#timeline rect", has_text="aggressive follower").click()
    says(page, "#left", "refused")
    page.click("#play")
    says(page, "#decision", "Decision at 3.9 s")
    says(page, "#play", "Play")


def test_a_thinned_page_says_so_keeps_a_brief_refusal_and_glides(show, monkeypatch):
    monkeypatch.setattr(page_thinning, "MAX_STEADY_ROWS", 100)
    monkeypatch.setattr(page_thinning, "MAX_STEADY_DECISIONS", 20)
    page = show({"drive": drive(60, 41.3, 41.4)}, place="#time=41.3")
    says(page, "#thinning", "of 600 frames")
    says(page, "#left", "refused")
    says(page, "#vehicle", "At 41.3 s")
    page.fill("#time", "10")
    says(page, "#left", "permitted")
    mark = page.locator("#road > text", has_text=f"{10 * SPEED:.0f} m").bounding_box()
    ego = car(page, 1).locator("rect").first.bounding_box()
    assert ego["x"] + ego["width"] / 2 == pytest.approx(mark["x"] + mark["width"] / 2, abs=2)


def test_nothing_is_shown_for_a_hole_in_the_recording(show):
    page = show({"drive": drive(2) + drive(10)[80:]}, place="#time=5")
    says(page, "#decision", "not on the road now")
    expect(page.locator("#road .vehicle")).to_have_count(0)


def test_recordings_with_no_ego_with_brakings_only_and_with_nothing(show):
    brakings = [braking(2.0), braking(7.5, emergency=True)]
    page = show({"no ego": drive(2, ego_id=NO_VEHICLE), "007": brakings, "empty": []})
    says(page, "#decision", "has no ego")
    expect(page.locator("#road .vehicle")).to_have_count(3)
    page.select_option("#recording", label="007")
    says(page, "#brakings tbody tr:last-child", "7.5 s", "emergency", "484.0 Nm")
    expect(page.locator("#road")).to_be_hidden()
    expect(page.locator("#timeline rect")).to_have_count(2)
    page.select_option("#recording", label="empty")
    says(page, "#brakings", "None found")


def test_a_bad_track_and_missing_results_spoil_no_other_vehicle(show):
    frames = [frame(k / 10) for k in range(4)]
    spoilt = [
        (replace(traffic, s=np.array([traffic.s[0], bad, traffic.s[2]])), *[None] * 3, decision)
        for (traffic, *_, decision), bad in zip(frames, (math.nan, 1e30, math.inf, 5), strict=True)
    ]
    page = show({"drive": spoilt}, place="#time=0.1")
    expect(page.locator("#road .vehicle")).to_have_count(2)
    says(page, "#vehicle", "? unknown", "20.0 m/s")


def test_the_data_account_is_shown_and_the_users_text_stays_text(show):
    name = '=</script><!--<img src=x onerror="console.log(1)">, $data\nü'
    account = Account(name, rows=1234, dropped=Counter({"<b>no position</b>": 7}))
    inputs = [
        {"path": name, "account": account.as_dict()},
        {"path": "other.csv", "error": "line 3: <i>junk</i>"},
    ]
    page = show({name: drive(1)}, inputs)
    says(page, "#recording", name)
    says(page, "#quality", f"a note on {name}", "1,234", "<b>no position</b>7", "<i>junk</i>")
    says(page, "#problems", "1 input could not be replayed")
    expect(page.locator("#road .vehicle")).to_have_count(3)


def test_a_real_scene_and_a_real_can_log(visit, data, tmp_path):
    inputs = [data / "ngsim/scenes/us101_22.txt", data / "can/ford_driver_braking.log"]
    can = ["--vehicle", "ford", "--dbc", str(data / "can/ford_lincoln_base_pt.dbc")]
    assert main(["replay", *map(str, inputs), *can, "--out", str(tmp_path / "out")]) == 0
    page = visit(tmp_path / "out", "#time=5")
    says(page, "#decision", "Decision at 5 s")
    assert page.locator("#road .vehicle").count() > 10
    page.select_option("#recording", index=1)
    expect(page.locator("#brakings tbody tr")).to_have_count(7)
