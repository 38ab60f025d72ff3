"""A command that holds until it is replaced, kept in a file so that it outlives its node."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import message_class


class StandingCommand[Command]:
    """`word` is what must stand after a command, and `command` turns that word into one.

    `usual` is the word in force when nobody has said anything.
    """

    def __init__(
        self,
        node: StackNode,
        topic: str,
        handle: Callable[[Command], None],
        word: Callable[[Command], str],
        command: Callable[[str], Command],
        usual: str,
    ) -> None:
        self._node, self._topic, self._handle = node, topic, handle
        self._word, self._command, self._usual = word, command, usual
        self._kind = type(command(usual))
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        name = quote(f"{node.context.get_domain_id()}{node.resolve_topic_name(topic)}", safe="")
        self._file = home / "drivestyle" / f"{name}.json"
        self._kept: str | None = None
        self._said_at = 0  # ns on the wall clock
        self.lost = False
        try:
            self._restore()
        except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError) as error:
            self.lost = True
            node.fault(
                topic,
                f"the last command on {topic} cannot be recovered from {self._file} ({error}):"
                " nothing is permitted until it is sent again",
            )
        node.input(self._kind, topic, self._obey, required=False)
        node.catch_up(message_class(codec.type_name(self._kind)), topic, self._on_latched)

    def say(self, word: str) -> None:
        """As if it had just come on the topic."""
        self._said_at = time.time_ns()
        self._obey(self._command(word))

    def _restore(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(self._file.parent, os.W_OK):
            raise PermissionError("the folder is not writable")
        if not self._file.exists():
            return
        self._said_at = self._file.stat().st_mtime_ns
        stored = json.loads(self._file.read_bytes())
        # A parameter that has changed since is the later word.
        if stored["usual"] == self._usual and stored["word"] != self._usual:
            self._handle(self._command(stored["word"]))
            self._node.get_logger().warning(f"{self._topic}: {stored['word']} still holds")
            self._node.health.values[self._topic] = stored["word"]

    def _on_latched(self, message: Any, sent_at: int) -> None:
        """Only what stands: a request for one change may have been carried out."""
        if sent_at > self._said_at and not self._node.health.inputs[self._topic].received:
            self._obey(self._command(self._word(codec.decode(self._kind, message))))

    def _obey(self, command: Command) -> None:
        self._handle(command)
        self.lost = False
        self._node.health.values[self._topic] = word = self._word(command)
        if word == self._kept:
            return
        try:
            # In place, so that a write that fails leaves a broken file and not the last command.
            with self._file.open("w", encoding="utf-8") as file:
                json.dump({"word": word, "usual": self._usual}, file)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self._kept = None
            self._node.fault(self._topic, f"{self._topic} would not survive a restart: {error}")
        else:
            self._kept = word
            self._node.fault(self._topic, "")
