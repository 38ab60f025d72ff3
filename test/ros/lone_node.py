"""Starts one node, hands pickled values to its callbacks, and prints the kernels that it loaded."""

import gc
import json
import pickle
import sys
from pathlib import Path

from drivestyle_ros.nodes.executables import _build, ros_context
from drivestyle_ros.nodes.messages import to_message


def kernels():
    return sorted(
        f"{item.__module__} {item.__name__} {signature}"
        for item in gc.get_objects()
        if type(item).__name__ == "CPUDispatcher"
        for signature in item.signatures
    )


if __name__ == "__main__":
    role, values = sys.argv[1], pickle.loads(Path(sys.argv[2]).read_bytes())
    with ros_context([]):
        (node,) = _build([role])
        at_start = kernels()
        callbacks = {}
        for subscription in node.subscriptions:
            callbacks.setdefault(subscription.msg_type.__name__, subscription.callback)
        for value in values:
            if callback := callbacks.get(type(value).__name__):
                callback(to_message(value), {"publication_sequence_number": None})
        report = {"at_start": at_start, "at_end": kernels(), "modules": list(sys.modules)}
        report["received"] = sum(source.received for source in node.health.inputs.values())
        print(json.dumps(report))
