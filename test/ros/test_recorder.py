"""The recorder loses nothing that it has seen."""

import resource

import polars as pl
from diagnostic_msgs.msg import DiagnosticStatus
from ros.scenes import Drive

from drivestyle_ros.cli.main import main


def record(graph):
    recorder = graph.start("recorder", parameters={"recorder:out": "out"})
    graph.start_stack()
    graph.wait_until_connected(["recorder"])
    graph.spin(0.3)
    return recorder, Drive(graph), graph.folder / "out"


def lines(out):
    return (out / "decisions.csv").read_text().count("\n")


def test_after_a_kill_one_command_makes_the_report(graph):
    recorder, drive, out = record(graph)
    drive.run(30)
    graph.wait(lambda: lines(out) == 31)
    recorder.kill()
    graph.wait_for_exit(recorder)
    assert main(["report", str(out)]) == 0
    assert (out / "report.html").is_file()
    assert pl.read_csv(out / "vehicles.csv")["s_in_5s"].is_finite().sum() == 90


def test_a_disk_that_is_full_for_a_while_is_reported_and_costs_no_frame(graph):
    recorder, drive, out = record(graph)
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
    drive.run(30)
    graph.wait(lambda: graph.status("recorder")[0].level == DiagnosticStatus.ERROR)
    assert "cannot write" in graph.status("recorder")[0].message
    assert (out / "vehicles.csv").stat().st_size == 5000
    (out / "report.html").write_text("the user's own")

    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    graph.wait(lambda: graph.status("recorder")[0].level != DiagnosticStatus.ERROR)
    assert graph.interrupt(recorder) == 0
    assert (len(pl.read_csv(out / "vehicles.csv")), lines(out)) == (90, 31)
    assert (out / "report.html").read_text() == "the user's own"
    assert (out / "report-1.html").is_file()
