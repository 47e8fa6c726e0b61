"""Takes SIP calls through baresip, which is an optional extra."""

import logging
import socket
from contextlib import AsyncExitStack, suppress

from voiceline.hardware.errors import LineError
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.network import Ticker
from voiceline.hardware.routes import destinations
from voiceline.hardware.settings import Address
from voiceline.hardware.sip.info import Info, reading_infos
from voiceline.hardware.sip.packet_filter import restrict_ports
from voiceline.hardware.sip.settings import SipSettings

try:
    import baresip

    from voiceline.hardware.sip.connection import SipConnection
except ImportError as error:
    MISSING = f'SIP needs the sip extra ({error}): in a clone of voiceline, pip install ".[sip]"'
else:
    MISSING = ""

log = logging.getLogger(__name__)

SPARE_CALLS = 32
"""Let through past the service's capacity, so that it logs them as it turns them away."""

REGISTER_EVERY = 300
REGISTER_WAIT = 5.0
BAD_ACCOUNT = 401, 403, 404, 407


class SipLine(Line):
    def __init__(self, settings: SipSettings, max_calls: int) -> None:
        self.address = Address.parse(settings.listen or "")
        self.name = f"sip {self.address}"
        self._settings, self._max_calls = settings, max_calls
        self._ticker = Ticker()
        self._opened = AsyncExitStack()

    @property
    def is_up(self) -> bool:
        return super().is_up or self.status.startswith("registered")

    async def open(self, ring: Ring) -> None:
        if MISSING:
            raise LineError(MISSING)
        # The stack's own log quotes accounts, passwords and all, and whatever strangers send it.
        logging.getLogger("baresip").setLevel(logging.CRITICAL)
        try:
            await self._start(ring)
        except (OSError, ValueError, baresip.BaresipError) as error:
            await self.close()
            raise LineError(f"cannot open {self.name}: {error}") from None

    async def close(self) -> None:
        with suppress(baresip.BaresipError):
            await self._opened.aclose()
        self.status = "closed"

    async def check(self) -> str:
        status = await super().check()
        if status.startswith("not "):
            raise LineError(status)
        return status

    async def _start(self, ring: Ring) -> None:
        address = _resolve_free(self.address)
        account = self._account(address)
        self._opened.enter_context(reading_infos(self._pass_info))
        runtime = baresip.Runtime()
        await runtime.start(self._config(address))
        self._opened.push_async_callback(runtime.close)
        # A caller's REFER would have us dial any number they liked.
        agent = await baresip.UserAgent.create(runtime, account, transfer_policy="reject")

        def pass_on(call: baresip.Call) -> None:
            restrict_ports(address.host, self._settings.rtp_ports)
            routes = destinations(self._settings.transfer_to, self._settings.help_to)
            connection = SipConnection(self._ticker, call, routes)
            connection.languages = self._settings.languages
            ring(connection)

        agent.on_incoming(pass_on)
        self.status = "ready"
        if self._settings.registrar:
            await self._register(agent)

    def _pass_info(self, info: Info) -> None:
        for connection in self._ticker.connections:
            if isinstance(connection, SipConnection) and connection.sip_call_id == info.sip_call_id:
                connection.keys.add_info(info)

    async def _register(self, agent: "baresip.UserAgent") -> None:
        """A refused account stops the line. If the registrar is away, the stack keeps trying."""
        agent.on(self._follow_registration)
        self._opened.push_async_callback(agent.unregister, timeout=REGISTER_WAIT)
        self._opened.callback(agent.off, self._follow_registration)
        try:
            await agent.register(timeout=REGISTER_WAIT)
        except baresip.RegistrationError as error:
            if error.status in BAD_ACCOUNT:
                raise
            self._report(failure=error.reason or "no answer")

    def _follow_registration(self, event: "baresip.StackEvent") -> None:
        if event.event is baresip.Event.REGISTER_OK:
            self._report(failure=None)
        elif event.event is baresip.Event.REGISTER_FAIL:
            self._report(failure=event.text or "no answer")

    def _report(self, failure: str | None) -> None:
        status = f"registered with {self._settings.registrar}"
        status = f"not {status}: {failure}" if failure else status
        if status != self.status:
            self.status = status
            log.log(logging.WARNING if failure else logging.INFO, "%s is %s", self.name, status)

    def _account(self, address: Address) -> "baresip.Account":
        settings = self._settings
        return baresip.Account(
            user=settings.user,
            domain=(settings.registrar or str(address)).removeprefix("sip:"),
            password=settings.password,
            auth_user=settings.auth_user,
            registrar=settings.proxy,
            reg_interval=REGISTER_EVERY if settings.registrar else 0,
            audio_codecs=("pcmu", "pcma"),
            extra_params=("catchall=yes", "video_codecs="),  # any number dialled, and no video
        )

    def _config(self, address: Address) -> "baresip.Config":
        options = {
            "sip_listen": address,
            "sip_transports": "udp",
            "rtp_ports": "{}-{}".format(*self._settings.rtp_ports),
            "audio_jitter_buffer_type": "off",  # it drops late speech, which a take can wait for
        }
        return baresip.Config(
            net_interface=None if address.host in ("0.0.0.0", "::") else address.host,
            sip_trace=True,
            max_concurrent_calls=self._max_calls + SPARE_CALLS,
            extra_config_text="".join(f"{name} {value}\n" for name, value in options.items()),
        )


def _resolve_free(address: Address) -> Address:
    """The address in numbers, once it is known to be ours and free, which the stack never says."""
    with socket.socket(address.family, socket.SOCK_DGRAM) as probe:
        probe.bind(address)
        return Address(*probe.getsockname()[:2])
