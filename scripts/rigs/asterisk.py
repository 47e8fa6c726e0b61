"""A real Asterisk, and telephones that call it over SIP. Run them in a `private_network`."""

import asyncio
import itertools
import struct
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from scripts.rigs.gateway import Gateway
from scripts.rigs.needs import need
from scripts.rigs.sipp import EVENTS, THEY_HANG_UP, Media, answered, invite, sipp
from voiceline.dsp.audio import FRAME
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.simulation.caller import AUDIBLE, Caller

UNPACKED = Path(sys.prefix) / "asterisk"
ADDRESS = "127.0.0.1:5060"
PATIENCE = 240  # seconds for a start or a whole call
COMFORT_NOISE = 13  # the payload type of RFC 3389

MODULES = """
    res_timing_timerfd res_pjproject res_sorcery_config res_sorcery_memory res_sorcery_astdb
    res_pjsip res_pjsip_session res_pjsip_pubsub res_pjsip_sdp_rtp res_pjsip_refer
    res_pjsip_caller_id res_pjsip_endpoint_identifier_ip res_rtp_asterisk chan_pjsip pbx_config
    codec_ulaw res_audiosocket app_audiosocket chan_audiosocket app_exec app_dial app_echo
    bridge_simple res_curl func_curl func_json func_uuid func_strings func_channel func_logic
    func_global func_cut func_uri func_callerid app_stack res_pjsip_header_funcs
"""

PJSIP = f"""
[udp]
type=transport
bind={ADDRESS}

[telephone](!)
type=endpoint
allow=!all,ulaw
direct_media=no

[callers](telephone)
context=callers

[callers]
type=identify
endpoint=callers
match=127.0.0.1
"""


@contextmanager
def asterisk(folder, dialplan, endpoints=""):
    """Calls come into the context `callers`. Gives the path of the verbose log."""
    program = UNPACKED / "usr/sbin/asterisk"
    need(program.exists(), f"Asterisk, from `scripts/unpack_asterisk {UNPACKED}`")
    libraries = next(UNPACKED.glob("usr/lib/*-linux-gnu"))
    places = {f"ast{name}dir": folder for name in ("etc", "varlib", "db", "spool", "run", "log")}
    places |= {"astmoddir": libraries / "asterisk/modules"}
    places |= {"astdatadir": UNPACKED / "usr/share/asterisk"}
    files = {
        "asterisk": "[directories]\n" + "".join(f"{k} => {v}\n" for k, v in places.items()),
        "modules": "[modules]\n" + "".join(f"load => {name}.so\n" for name in MODULES.split()),
        "logger": "[logfiles]\nlog => notice,warning,error,verbose(3)\n",
        "rtp": "[general]\nrtpstart=10000\nrtpend=11000\n",
        "pjsip": PJSIP + endpoints,
        "extensions": dialplan,
    }
    for name, text in files.items():
        (folder / f"{name}.conf").write_text(text)
    # It runs on the C library that it was built for, which is newer than this machine's.
    loader = next(libraries.glob("ld-linux*"))
    command = [loader, "--library-path", f"{libraries}:{libraries.parent}", program]
    command += ["-C", folder / "asterisk.conf", "-fvvv"]
    (log := folder / "log").touch()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env={})
    try:
        deadline = time.monotonic() + PATIENCE
        while "Asterisk Ready" not in (printed := log.read_text()):
            assert process.poll() is None, printed
            assert time.monotonic() < deadline, printed
            time.sleep(0.1)
        yield log
    finally:
        process.kill()
        process.wait()


class Telephone(asyncio.DatagramProtocol):
    """SIPp does the signalling, and a `Caller` answers each packet of audio with one.

    So the caller keeps Asterisk's time, however busy the machine is. Keys go as RFC 4733 events.
    """

    _numbers = itertools.count()

    def __init__(self, *moves, caller=None, comfort_noise=False):
        self._comfort_noise = comfort_noise
        self.spoken_to = asyncio.Event()
        self._caller = caller or Caller(moves, LineModel())
        self._port = 6000 + next(self._numbers)
        self._law, self._gateway = codec_named("mu-law"), Gateway()
        self._sequence = self._stamp = 0

    async def dial(self, folder, extension, address=ADDRESS):
        """Returns once the other end hangs up."""
        loop = asyncio.get_running_loop()
        self._rtp, _ = await loop.create_datagram_endpoint(lambda: self, ("127.0.0.1", 0))
        steps = invite(Media(port=self._rtp.get_extra_info("sockname")[1])), answered()
        options = address, "-s", extension, "-timeout", f"{PATIENCE}s"
        with closing(self._rtp):
            await sipp(folder, *steps, THEY_HANG_UP, port=self._port, options=options)

    def datagram_received(self, packet, sender):
        if packet[1] & 0x7F != 0:  # not mu-law
            return
        heard = self._law.decode(packet[12:])
        keys, spoken = self._gateway.split(self._caller.exchange(heard))
        if heard.std() > AUDIBLE:
            self.spoken_to.set()
        for key in keys:
            for flags in 10, 0x8A, 0x8A, 0x8A:  # the start, and three times the end
                event = struct.pack(">BBH", EVENTS.index(key), flags, 4 * FRAME)
                self._send(Media.event_type, event, sender)
        if self._comfort_noise and spoken.std() < AUDIBLE:
            self._send(COMFORT_NOISE, bytes([70]), sender)  # its level, in -dBov
        else:
            self._send(0, self._law.encode(spoken), sender)
        self._stamp += len(spoken)

    def _send(self, kind, payload, to):
        self._sequence += 1
        header = struct.pack(">BBHII", 0x80, kind, self._sequence, self._stamp, 1976)
        self._rtp.sendto(header + payload, to)
