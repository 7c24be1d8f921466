"""An agent's queue of messages. No operation looks at messages that it leaves."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from slop_runtime.spec.flows import ANY


class Message(NamedTuple):
    source: str
    value: Any
    round: int


class Mailbox:
    def __init__(self) -> None:
        self._numbers = count()
        self._messages: OrderedDict[int, Message] = OrderedDict()
        self._by_source: defaultdict[str, deque[int]] = defaultdict(deque)
        self.missing: dict[str, int] = {}
        """How many more messages the owner's `await` needs, by source."""

    def __len__(self) -> int:
        return len(self._messages)

    def want(self, sources: Sequence[str], each: int) -> None:
        for source in sources:
            waiting = len(self if source == ANY else self._by_source[source])
            if waiting < each:
                self.missing[source] = each - waiting

    def put(self, message: Message) -> bool:
        """Whether this is the last message that the owner was waiting for."""
        number = next(self._numbers)
        self._messages[number] = message
        self._by_source[message.source].append(number)
        source = ANY if ANY in self.missing else message.source
        if source not in self.missing:
            return False
        self.missing[source] -= 1
        if not self.missing[source]:
            del self.missing[source]
        return not self.missing

    def take(self, source: str) -> Message:
        """Remove the oldest message from `source`."""
        if source == ANY:
            source = next(iter(self._messages.values())).source
        return self._messages.pop(self._by_source[source].popleft())
