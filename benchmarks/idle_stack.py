"""The `stack` executable with stages that do nothing but repeat one result under each new stamp."""

import sys
from typing import Any

from drivestyle_ros.nodes.executables import main
from drivestyle_ros.pipeline import Pipeline


def hollow(stage: type) -> None:
    real_step = stage.step  # type: ignore[attr-defined]

    def step(self: Any, frame: Any, *inputs: Any) -> Any:
        if getattr(self, "repeated_for", None) != len(frame.ids):
            self.repeated, self.repeated_for = real_step(self, frame, *inputs), len(frame.ids)
        result = self.repeated[0] if isinstance(self.repeated, tuple) else self.repeated
        object.__setattr__(getattr(result, "decision", result), "stamp", frame.stamp)
        return self.repeated

    stage.step = step  # type: ignore[attr-defined]


if __name__ == "__main__":
    for stage in vars(Pipeline()).values():
        hollow(type(stage))
    sys.exit(main("stack"))
