from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal, BrakingStyle
from drivestyle_ros.io.ros import topics
from drivestyle_ros.traffic.frames import SECOND


def test_a_braking_that_is_open_when_the_data_ends_is_published_once_as_in_a_replay(graph):
    signals = [BrakeSignal(k * SECOND // 10, 4.0 * (k >= 10)) for k in range(18)]
    replay = BrakingClassifier()
    assert not any(map(replay.on_signal, signals))
    events = graph.collect(BrakeEvent, topics.BRAKE_EVENTS)
    styles = graph.collect(BrakingStyle, topics.BRAKING_STYLE)
    graph.start("braking")
    for signal in signals:
        graph.publish(topics.BRAKE_SIGNAL, signal)
    graph.wait(lambda: events and styles)
    graph.spin(2.2)
    assert events == replay.finish()
    assert styles[-1].events == 1
