"""report.html, used in headless Chromium as a person would use it."""

import math
import re
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from report.scripted import FOLLOWER, LEADER, SPEED, braking, drive, frame, write_results

from drivestyle_ros.cli.main import main
from drivestyle_ros.io.account import Account
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report import page_thinning
from drivestyle_ros.report.page import write_page
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import LaneType, Road


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("the page is tested in Chromium, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(
            offline=True, viewport={"width": 1280, "height": 720}
        )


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

    def opened(folder, place="#recording=0"):
        tab.goto((folder / "report.html").as_uri() + place)
        tab.wait_for_selector("body[data-ready]")
        return tab

    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def show(visit, tmp_path):
    def shown(recordings, inputs=(), place="#recording=0"):
        write_page(write_results(tmp_path, recordings, inputs))
        return visit(tmp_path, place)

    return shown


def says(page, selector, *texts):
    for text in texts:
        expect(page.locator(selector)).to_contain_text(text)


def car(page, vehicle_id):
    return page.locator(f"#road [data-vehicle='{vehicle_id}']")


def edges(locator):
    """Left and right, in metres from the middle of the road's 160 m."""
    box, road = locator.bounding_box(), locator.page.locator("#road").bounding_box()
    pixels = np.array([box["x"], box["x"] + box["width"]]) - road["x"]
    return (pixels / road["width"] - 0.5) * 160


def test_the_chosen_gap_and_the_predictions_are_drawn_to_scale(show):
    traffic, styles, tendencies, predictions, decision = frame(0)
    decision = replace(decision, signal="left", gap_follower_id=FOLLOWER)
    predictions = replace(predictions, s_in_5s=traffic.s + np.array([100.0, 88.0, 100.0]))
    first = (traffic, styles, tendencies, predictions, decision)
    page = show({"drive": [first, frame(0.1)]}, place=f"#time=0&vehicle={LEADER}")
    says(page, "#chosen-gap", "Signalling left", f"ahead of vehicle {FOLLOWER}")
    says(page, "#vehicle", "100.0 ± 4.2")
    assert edges(page.locator("#road .chosen"))[0] == pytest.approx(-17.5, abs=0.3)
    outline = page.locator("#road .predicted", has_text=str(FOLLOWER)).locator("rect")
    assert edges(outline).mean() == pytest.approx(-20 - 12, abs=0.3)
    expect(page.locator("#road .signal")).to_have_text("↗")


def test_an_earlier_release_s_folder_is_shown_without_the_users_folders(visit, data, tmp_path):
    folder = shutil.copytree(
        data / "stored/024deef/results", tmp_path / "old", copy_function=shutil.copyfile
    )
    summary = folder / "summary.json"
    summary.write_text(summary.read_text().replace("us101_16.txt", "/home/ada/us101_16.txt"))
    assert "/home/ada" not in write_page(folder, tmp_path / "report.html").read_text()
    page = visit(tmp_path, "")
    says(page, "#decision", "Decision at")
    says(page, "#quality", "us101_16.txt", "1,525")
    page.locator("#decision [data-vehicle]").first.click()
    says(page, "#vehicle", "aggressiveness", "Traits, partly assumed")


def test_the_arrow_keys_step_through_decisions_after_a_drop_down_was_used(show):
    page = show({"first": drive(3, 1.0, 2.0), "second": drive(1)})
    for menu in ("#recording", "#reason", "#view", "#slider"):
        page.fill("#time", "0")
        page.focus(menu)
        page.keyboard.press("ArrowRight")
        says(page, "#decision", "Decision at 1 s")
    expect(page.locator("#recording")).to_have_value("0")
    expect(page.locator("#reason")).to_have_value("")


def test_the_time_box_and_the_address_follow_the_time(show):
    page = show({"drive": drive(2)})
    page.fill("#time", "99")
    page.keyboard.press("Enter")
    expect(page.locator("#time")).to_have_value("1.9")
    page.fill("#time", "1.2")
    page.keyboard.press("Space")
    says(page, "#decision", "Decision at 1.9 s")
    expect(page.locator("#time")).to_have_value("1.9")
    expect(page).to_have_url(re.compile("time=1.9$"))


def test_the_footer_does_not_say_what_the_ego_did_with_the_advice(show):
    expect(show({"drive": drive(1)}).locator("footer")).not_to_contain_text("follow")


def test_a_driver_gets_one_sentence_on_how_it_drives_and_how_sure_we_are(show):
    traffic, styles, *others = frame(0)
    chances = {"p_aggressive": np.full(3, 0.7), "p_ordinary": np.full(3, 0.2)}
    styles = replace(styles, **chances, time_observed=np.full(3, 12.0))
    page = show({"drive": [(traffic, styles, *others)]})
    says(page, "#driver", "Vehicle 1 drives much like the traffic", "not sure (20 %)")
    car(page, FOLLOWER).click()
    says(page, "#driver", "more aggressively", "headway of 0.7 s", "fairly sure (70 %)", "12.0 s")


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
    says(page, "#vehicle", f"Vehicle {FOLLOWER}", "0.73 ± 0.12 s", "rear primitive")
    says(page, "#vehicle", "not observed")
    says(page, "#vehicle", "aggressiveness0.91", "rear tendency6.4", "front tendency\N{EN DASH}")
    expect(page.locator("#vehicle svg text.dark")).to_have_text(["13"])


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


def test_the_lanes_are_those_of_the_moment_where_a_map_changes_them(show):
    wider = Road((0.0, -3.6, -7.2, -10.8), (LaneType.DRIVING, LaneType.DRIVING, LaneType.RAMP))
    later = [(replace(traffic, road=wider), *others) for traffic, *others in drive(3)[20:]]
    page = show({"drive": drive(2) + later}, place="#time=1.9")
    expect(page.locator("#road .lane-name")).to_have_text(["1", "2"])
    page.fill("#time", "2")
    expect(page.locator("#road .lane-name")).to_have_text(["1", "2", "3 ramp"])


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
    expect(page.locator("main :is(button, input, select, #road):visible")).to_have_count(0)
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
    says(page, "#vehicle", "? unknown", "20.0 m/s", "p(ordinary)not observed")


def test_the_data_account_is_shown_and_the_users_text_stays_text(show):
    name = '=</script><!--<img src=x onerror="console.log(1)">, $data\nü'
    account = Account(name, rows=1234, dropped=Counter({"<b>no position</b>": 7}))
    inputs = [
        {"path": name, "account": account.as_dict()},
        {"path": "other.csv", "error": "line 3: <i>junk</i>"},
    ]
    page = show({name: drive(1)}, inputs)
    says(page, "#facts", name)
    says(page, "#quality", f"a note on {name}", "1,234", "7 dropped: <b>no position</b>")
    expect(page.locator("#road .vehicle")).to_have_count(3)
    page.click("#home")
    says(page, "#problems", "1 input could not be replayed")
    says(page, "#inputs", "<i>junk</i>")
    says(page, "#recordings", name)


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """Recordings 0 and 1 are US-101 scenes, 2 and 3 highD's carriageways, and 4 a CAN log."""
    names = ["ngsim/scenes/us101_22.txt", "ngsim/scenes/us101_16.txt", "highd_layout"]
    inputs = [str(data / name) for name in [*names, "can/ford_driver_braking.log"]]
    can = ["--vehicle", "ford", "--dbc", str(data / "can/ford_lincoln_base_pt.dbc")]
    out = tmp_path_factory.mktemp("real") / "out"
    assert main(["replay", *inputs, *can, "--out", str(out)]) == 0
    return out


def test_a_real_scene_opens_in_colour_on_one_screen_and_grey_is_explained(visit, real):
    page = visit(real)
    assert page.locator("#road .vehicle", has_text="unknown").count() < 5
    for part in ("#road", "#driver", "#advice", "#left", "#right", "#slider"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.fill("#time", "0")
    assert page.locator("#road .vehicle", has_text="unknown").count() > 10
    says(page, "#legend", "Grey: too new to judge")


def test_each_recording_shows_its_own_input_and_no_folder(visit, real, data):
    page = visit(real, "#recording=1")
    says(page, "#quality", "us101_16.txt", "1,525")
    expect(page.locator("#quality")).not_to_contain_text("us101_22")
    page.select_option("#recording", index=4)
    expect(page.locator("#brakings tbody tr")).to_have_count(7)
    assert str(data) not in (real / "report.html").read_text()


def test_every_vehicle_shows_its_id_on_the_upper_carriageway(visit, real):
    page = visit(real, "#recording=2&time=5")
    labels = page.locator("#road .vehicle").evaluate_all(
        "all => all.map(g => [g.dataset.vehicle, g.querySelector('text:last-of-type').textContent])"
    )
    assert len(labels) > 10
    assert [label[-3:] for name, label in labels if name not in label] == ["ego"]


def test_every_heading_of_a_number_is_explained(visit, real):
    page = visit(real, "#time=5")
    terms = page.locator("#terms").text_content()
    meanings = page.locator("th").evaluate_all("all => all.map(h => h.querySelector('abbr').title)")
    assert len(meanings) > 60
    assert all(meaning.endswith(".") and meaning in terms for meaning in meanings)


def column(page, listing, key):
    place = page.locator(f"{listing} [data-sort={key}]").evaluate("b => b.parentNode.cellIndex")
    return page.locator(f"{listing} tbody td:nth-child({place + 1})").all_inner_texts()


def test_the_overview_leads_to_the_most_aggressive_driver_and_back(visit, real):
    top = pl.read_csv(real / "drivers.csv").filter(
        pl.col("aggressiveness") == pl.max("aggressiveness")
    )
    page = visit(real, "")
    says(page, "#recordings", "Recordings: 5")
    name, vehicle = (column(page, "#drivers", key)[0] for key in ("recording", "vehicle_id"))
    assert (name, int(vehicle)) in top.select("recording", "vehicle_id").rows()
    page.locator("#drivers tbody tr").first.click()
    says(page, "#driver", f"Vehicle {vehicle} drives more aggressively")
    expect(page.locator("#recording option:checked")).to_have_text(name)
    assert edges(car(page, vehicle).locator("rect").first).mean() == pytest.approx(0, abs=0.3)
    page.go_back()
    expect(page.locator("#drivers")).to_be_visible()


def test_drivers_are_sorted_either_way_with_empty_cells_last_and_can_be_found(visit, real):
    drivers = pl.read_csv(real / "drivers.csv")
    page = visit(real, "")
    page.click("#drivers .scroll > button")
    for descending in (True, False):
        page.click("#drivers [data-sort=mean_time_headway]")
        cells = column(page, "#drivers", "mean_time_headway")
        shown = [float(cell.split()[0].replace("\N{EN DASH}", "nan")) for cell in cells]
        expected = drivers["mean_time_headway"].sort(descending=descending, nulls_last=True)
        assert shown == pytest.approx(expected.to_numpy(), abs=0.06, nan_ok=True)
    page.fill("#search", "UPPER 10680")
    assert column(page, "#drivers", "vehicle_id") == ["10680"]


def test_a_lane_change_leads_to_the_moment_at_which_its_vehicle_crosses(visit, real):
    change = pl.read_csv(real / "lane_changes.csv").sort("time").row(-1, named=True)
    page = visit(real, "")
    page.click("#lane-changes [data-sort=time]")
    page.locator("#lane-changes tbody tr").first.click()
    says(page, "#vehicle", f"At {change['time']:g} s", f"lane {change['to_lane']}")
    says(page, "#crossing", f"to the {change['side']}", EXPLANATIONS[change["guard_reason"]])


def test_a_road_of_one_lane_says_that_there_is_no_other(visit, data, tmp_path):
    pairs = pl.read_csv(data / "ngsim/i80_following.csv.gz", n_rows=100)
    pairs.write_csv(tmp_path / "pair.csv")
    options = ["--lane-widths", "3.6", "--out", str(tmp_path / "out")]
    assert main(["replay", str(tmp_path / "pair.csv"), *options]) == 0
    says(visit(tmp_path / "out", "#time=3"), "#advice", EXPLANATIONS["no_other_lane"])
