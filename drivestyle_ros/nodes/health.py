"""What a node reports on /diagnostics. Times are seconds on a steady clock."""

from dataclasses import dataclass, field
from enum import IntEnum

SILENT_AFTER = 1.5  # longer than the period of the slowest source
PROBLEM_SHOWN_FOR = 5.0
READY = "connected"


class Level(IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


@dataclass
class InputHealth:
    required: bool
    received: int = 0
    reported: int = 0  # received by the last report
    last_seen: float | None = None
    qos_mismatch: str = ""


@dataclass
class Health:
    reported_at: float
    inputs: dict[str, InputHealth] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    drops: int = 0
    _slowest: float = 0.0
    _problem: str = ""
    _problem_until: float = 0.0

    def handled(self, topic: str, start: float, end: float) -> None:
        source = self.inputs[topic]
        source.received += 1
        source.last_seen = start
        self._slowest = max(self._slowest, end - start)

    def dropped(self, cause: str, now: float, count: int = 1) -> None:
        self.drops += count
        self._problem, self._problem_until = cause, now + PROBLEM_SHOWN_FOR

    def report(self, now: float) -> tuple[Level, str, dict[str, str]]:
        """Rates and latency cover the time since the last report."""
        values = {"latency (ms, worst)": f"{self._slowest * 1e3:.2f}", "drops": str(self.drops)}
        values |= self.values
        findings = [(Level.ERROR, cause) for cause in self.faults.values() if cause]
        if now < self._problem_until:
            findings.append((Level.WARN, self._problem))
        for topic, source in self.inputs.items():
            age = None if source.last_seen is None else now - source.last_seen
            rate = (source.received - source.reported) / (now - self.reported_at)
            values[f"{topic} messages"] = str(source.received)
            values[f"{topic} rate (Hz)"] = f"{rate:.1f}"
            values[f"{topic} age (s)"] = "never" if age is None else f"{age:.2f}"
            source.reported = source.received
            if age is None or age > SILENT_AFTER:
                if source.qos_mismatch:
                    findings.append((Level.ERROR, f"{topic}: QoS mismatch, {source.qos_mismatch}"))
                elif source.required:
                    findings.append((Level.WARN, f"{topic} is silent"))
        self.reported_at, self._slowest = now, 0.0
        level = max((level for level, _ in findings), default=Level.OK)
        return level, "; ".join(text for _, text in findings) or "ok", values
