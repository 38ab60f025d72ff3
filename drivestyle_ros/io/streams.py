"""Inputs that are read as they are played, and so counted then."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from drivestyle_ros.io.account import Account
from drivestyle_ros.pipeline_inputs import Message


@dataclass
class CountedStream:
    """Keeps the account of the last pass that reached the end."""

    read: Callable[[Account], Iterator[Message]]
    _account: Account | None = None

    def messages(self) -> Iterator[Message]:
        account = Account("")
        yield from self.read(account)
        self._account = account

    def account(self) -> Account:
        if self._account is None:
            for _ in self.messages():
                pass
        assert self._account
        return self._account
