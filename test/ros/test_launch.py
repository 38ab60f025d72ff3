"""stack.launch.py under the real `ros2 launch`."""

import shutil

import pytest
from ros.scenes import Drive

from drivestyle_ros.io.ros import topics
from drivestyle_ros.resources import CONFIG, DEMO_SCENE

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2"), reason="needs the ros2 command, which the ROS wheels lack"
)


def launch(graph, **arguments):
    given = [f"{name}:={value}" for name, value in arguments.items()]
    command = ["ros2", "launch", "drivestyle_ros", "stack.launch.py"]
    return graph.run([*command, f"namespace:={graph.namespace}", *given])


@pytest.mark.parametrize("layout", ["single", "separate"])
def test_a_launched_stack_plays_its_input_and_stops_cleanly(graph, layout):
    stack = launch(
        graph,
        input=DEMO_SCENE,
        loop="true",
        layout=layout,
        out="2024",
        params_file=CONFIG / "params.yaml",
    )
    graph.wait(lambda: any(decision.required_gap > 0 for decision in graph.decisions))
    topic = f"{graph.namespace}/{topics.DECISION}"
    echo = graph.run(["ros2", "topic", "echo", "--once", "--no-daemon", "--spin-time", "5", topic])
    assert graph.wait_for_exit(echo) == 0
    assert "required_gap:" in graph.output(echo)
    assert graph.interrupt(stack) == 0
    assert "Traceback" not in graph.output(stack)
    assert "process has died" not in graph.output(stack)
    assert (graph.folder / "2024" / "report.html").is_file()


def test_without_input_it_waits_for_live_tracks_and_follows_the_parameter_file(graph):
    file = graph.folder / "icy.yaml"
    file.write_text("/**/drivestyle_mode:\n  ros__parameters:\n    surface: icy\n")
    launch(graph, params_file=file)
    graph.wait_until_connected(["planner"])
    drive = Drive(graph)
    decision = drive.settle()
    assert (decision.mode, decision.left_permitted) == ("defensive", True)
    for value, answer in (("500", "out of range"), ("20", "successful")):
        options = ["--no-daemon", "--spin-time", "5", f"{graph.namespace}/drivestyle_planner"]
        command = graph.run(["ros2", "param", "set", *options, "desired_speed", value])
        graph.wait_for_exit(command)
        assert answer in graph.output(command)
    drive.until(lambda later: later.target_acceleration < 0 < decision.target_acceleration)


@pytest.mark.parametrize("argument", ["input", "params_file"])
def test_a_missing_file_ends_the_launch_with_its_name(graph, argument):
    stack = launch(graph, **{argument: "absent.txt"})
    assert graph.wait_for_exit(stack) != 0
    assert "absent.txt" in graph.output(stack)
