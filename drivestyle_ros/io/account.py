"""What became of every row or message of an input."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Account:
    """`rows` is counted on reading and the others on use, so their sum is a check."""

    file: str
    format: str = "table"
    rows: int = 0
    used: int = 0
    duplicate: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # worth saying, but no sign of damage

    def drop(self, count: int, reason: str, place: str = "") -> None:
        """The first `place` for each reason is noted."""
        if count:
            if place and reason not in self.dropped:
                self.note(f"{place}: {reason}")
            self.dropped[reason] += count

    def keep(self, rows: Any, wanted: Any, reason: str) -> Any:
        """The rows of a Polars frame that are `wanted`; the others count as dropped."""
        mask = rows.select(wanted.fill_null(False)).to_series()
        self.drop(len(rows) - mask.sum(), reason)
        return rows if mask.all() else rows.filter(mask)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add(self, other: "Account") -> None:
        self.rows += other.rows
        self.used += other.used
        self.duplicate += other.duplicate
        self.dropped += other.dropped
        self.doubts += other.doubts
        for text in other.notes:
            self.note(text)

    @property
    def remarks(self) -> list[str]:
        """All that the user is told."""
        return [*self.notes, *self.doubts]

    def as_dict(self) -> dict[str, Any]:
        values = {**vars(self), "dropped": dict(self.dropped), "notes": self.remarks}
        del values["doubts"]
        return values


def remarks_on(account: dict[str, Any]) -> list[str]:
    dropped = [f"{count} rows dropped: {reason}" for reason, count in account["dropped"].items()]
    return [*account["notes"], *dropped]


def describe_account(account: dict[str, Any]) -> str:
    counts = [f"{account['used']:,} used", f"{account['duplicate']:,} duplicate"]
    counts += [f"{count:,} dropped ({reason})" for reason, count in account["dropped"].items()]
    head = f"{account['file']} ({account['format']}): {account['rows']:,} read, {', '.join(counts)}"
    return "\n  ".join([head, *account["notes"]])
