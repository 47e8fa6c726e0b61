"""What every line does. It rings, and each ring is a connection that carries one call."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import MappingProxyType
from uuid import uuid4

from voiceline.dsp.audio import Samples
from voiceline.hardware.caller_id import unless_withheld
from voiceline.hardware.events import HungUp, Key, Played
from voiceline.hardware.routes import Route, Transfer

Event = Samples | Key | Played | HungUp
Receiver = Callable[[Event], bool]


class Connection(ABC):
    """One call: 8 kHz audio and events in, audio out. Use it on the event loop's thread only.

    A call keeps time by the audio that it receives, so a connection delivers silence too.
    """

    duplex = True
    """Whether it delivers audio while it plays."""

    routes: Mapping[Route, str] = MappingProxyType({})
    """The destination of each route by which it can `transfer` a caller."""

    languages: tuple[str, ...] = ()
    """Those that its line's settings name, if any."""

    def __init__(self, line: str, call_id: str | None = None, caller_id: str | None = None) -> None:
        self.line = line
        self.call_id = call_id or str(uuid4())
        self.caller_id = unless_withheld(caller_id)
        self._inbox: asyncio.Queue[Event] = asyncio.Queue()

    def deliver(self, event: Event) -> None:
        self._inbox.put_nowait(event)

    @property
    def backlog(self) -> int:
        """Events delivered but not yet received."""
        return self._inbox.qsize()

    async def receive(self) -> Event:
        return await self._inbox.get()

    async def receive_until(self, enough: Receiver) -> None:
        """Pass each event to a function until it gives true. It must not play or hush."""
        while not enough(await self.receive()):
            pass

    async def answer(self) -> None:  # noqa: B027
        """Pick up, where ringing has not already done so."""

    async def refuse(self) -> None:
        """Turn the caller away without answering."""
        await self.hang_up()

    async def transfer(self, route: Route) -> Transfer:
        """Send the caller on. If that fails, they can still be spoken to.

        By default it is left to the PBX, which routes the call once it has been hung up.
        """
        return Transfer.HANDED_OVER

    @abstractmethod
    def play(self, samples: Samples, caption: str) -> None:
        """Queue audio, and deliver exactly one `Played` once the last of it has gone out."""

    @abstractmethod
    def hush(self) -> None:
        """Drop all queued audio. Each `play` that is cut short still gets its `Played`."""

    @abstractmethod
    async def hang_up(self) -> None:
        """End the call, even if the far end has."""


Ring = Callable[[Connection], None]


class Line(ABC):
    """A source of calls: a modem, a sound card, a listening socket."""

    name: str
    status = "closed"
    """A few words for the operator, such as "ready" or why it is not."""

    @property
    def is_up(self) -> bool:
        """Whether callers can reach it."""
        return self.status == "ready"

    @abstractmethod
    async def open(self, ring: Ring) -> None:
        """Start passing calls to `ring`, or raise `LineError`. Later trouble it mends itself."""

    @abstractmethod
    async def close(self) -> None: ...

    async def check(self) -> str:
        """For `doctor`: try the line without taking a call, and say how it is or raise why not."""
        refusals: list[asyncio.Task[None]] = []
        await self.open(lambda caller: refusals.append(asyncio.create_task(caller.refuse())))
        try:
            return self.status
        finally:
            await asyncio.gather(*refusals)
            await self.close()
