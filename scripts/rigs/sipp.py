"""SIPp as a caller or a registrar: scenarios, and the RTP captures that they play."""

import asyncio
import io
import struct
from dataclasses import dataclass

import numpy as np
import soundfile

from scripts.rigs.needs import need_program
from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.signalling.dtmf import decode_keys

SERVICE = "127.0.0.1:5070"
LAWS = {"ULAW": 0, "ALAW": 8}
EVENTS = "0123456789*#ABCD!"  # the last is a hook flash
KEY_FRAMES = 4


def g711(samples, law):
    coded = io.BytesIO()
    soundfile.write(coded, samples, RATE, law, format="RAW")
    return coded.getvalue()


@dataclass
class Media:
    """How a caller's telephone sends its sound, and its keys as RFC 4733 events."""

    law: str = "ULAW"
    event_type: int = 101
    marker: bool = True
    end_packets: int = 3
    dtx: bool = False
    video: bool = False
    port: int | str = "[media_port]"

    def offer(self):
        video = "\nm=video 6010 RTP/AVP 97\na=rtpmap:97 VP8/90000" if self.video else ""
        return (
            "v=0\no=- 1 1 IN IP4 [local_ip]\ns=-\nc=IN IP4 [local_ip]\nt=0 0\n"
            f"m=audio {self.port} RTP/AVP {LAWS[self.law]} {self.event_type}\n"
            f"a=rtpmap:{self.event_type} telephone-event/8000{video}"
        )

    def packets(self, sound, presses=()):
        """For each packet its frame, its second byte, its timestamp and its payload."""
        keyed = set()
        for key, at in presses:
            first = at // FRAME
            keyed.update(range(first - 1, first + KEY_FRAMES + 2))
            for n in range(KEY_FRAMES + self.end_packets):
                flags, length = 0x80 * (n >= KEY_FRAMES) + 10, min(n + 1, KEY_FRAMES) * FRAME
                kind = self.event_type + 0x80 * (self.marker and n == 0)
                event = struct.pack(">BBH", EVENTS.index(key), flags, length)
                yield first + min(n, KEY_FRAMES), kind, first * FRAME, event
        coded = g711(sound, self.law)
        for n, at in enumerate(range(0, len(sound) - FRAME + 1, FRAME)):
            if n not in keyed and (sound[at : at + FRAME].any() or not self.dtx):
                yield n, LAWS[self.law], at, coded[at : at + FRAME]

    def capture(self, path, sound, presses=()):
        """Write a pcap file of this sound, with each (key, sample) sent in place of it."""
        records = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)]
        packets = sorted(self.packets(sound, presses), key=lambda packet: packet[0])
        for sequence, (frame, kind, stamp, payload) in enumerate(packets):
            rtp = struct.pack(">BBHII", 0x80, kind, sequence, stamp, 1976) + payload
            udp = struct.pack(">HHHH", 6000, 6000, 8 + len(rtp), 0) + rtp
            ip = struct.pack(">BxH4xBB10x", 0x45, 20 + len(udp), 64, 17) + udp
            ethernet = bytes(12) + b"\x08\x00" + ip
            time = divmod(1_000_000 + frame * 20_000, 1_000_000)
            records.append(struct.pack("<IIII", *time, len(ethernet), len(ethernet)) + ethernet)
        path.write_bytes(b"".join(records))
        return path

    def capture_keyed(self, path, sound):
        """The same, with events in place of the Touch-Tones in the sound."""
        return self.capture(path, sound, decode_keys(np.ascontiguousarray(sound)))


def send(*lines, body="", retry=False):
    text = "\n".join([*lines, "Content-Length: [len]", "", body])
    options = ' retrans="500"' if retry else ""
    return f"<send{options}><![CDATA[\n{text}\n]]></send>"


def request(method, *headers, body="", number="[cseq]", to="[next_url]"):
    return send(
        f"{method} {to} SIP/2.0",
        "Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]",
        "From: <sip:[call_number]@[local_ip]>;tag=[pid]-[call_number]",
        "To: <sip:[service]@[remote_ip]>[peer_tag_param]",
        "Call-ID: [call_id]",
        f"CSeq: {number} {method}",
        "Max-Forwards: 70",
        *headers,
        body=body,
        retry=method != "ACK",
    )


def respond(status, *headers):
    echoed = (f"[last_{name}:]" for name in ("Via", "From", "To", "Call-ID", "CSeq"))
    return send(f"SIP/2.0 {status}", *echoed, *headers)


def expect(what, *patterns, options=""):
    """A response by its number or a request by its method, which must match these patterns."""
    checks = "".join(
        f'<ereg regexp="{pattern}" search_in="msg" check_it="true" assign_to="m"/>'
        for pattern in patterns
    )
    actions = f'<action>{checks}<log message="[$m]"/></action>' if checks else ""
    kind = "response" if isinstance(what, int) else "request"
    return f'<recv {kind}="{what}" {options}>{actions}</recv>'


def invite(media, *headers, contact="[local_ip]:[local_port]"):
    headers = *headers, f"Contact: <sip:caller@{contact}>", "Content-Type: application/sdp"
    to = "sip:[service]@[remote_ip]:[remote_port]"
    ringing = (expect(status, options='optional="true"') for status in (100, 180))
    return request("INVITE", *headers, body=media.offer(), to=to) + "".join(ringing)


def answered(*patterns):
    return expect(200, *patterns, options='rrs="true"') + request("ACK")


def play(capture, condition=""):
    return f'<nop {condition}><action><exec play_pcap_audio="{capture}"/></action></nop>'


def pause(seconds):
    return f'<pause milliseconds="{round(seconds * 1000)}"/>'


def info(signal):
    body = f"Signal={signal}\nDuration=100"
    return request("INFO", "Content-Type: application/dtmf-relay", body=body) + expect(200)


WE_HANG_UP = request("BYE") + expect(200)
THEY_HANG_UP = expect("BYE") + respond("200 OK")


def answers_a_call(*patterns):
    """A person who picks up and soon hangs up. The INVITE must match these patterns."""
    echoed = (f"[last_{name}:]" for name in ("Via", "From", "Call-ID", "CSeq"))
    ours = "[last_To:];tag=person", "Contact: <sip:[local_ip]:[local_port]>"
    ok = send(
        "SIP/2.0 200 OK", *echoed, *ours, "Content-Type: application/sdp", body=Media().offer()
    )
    tags = '<action><ereg regexp=".*" search_in="hdr" header="From:" assign_to="them"/></action>'
    bye = send(
        "BYE [next_url] SIP/2.0",
        "Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]",
        "From: <sip:[local_ip]>;tag=person",
        "To:[$them]",
        "Call-ID: [call_id]",
        "CSeq: 1 BYE",
        retry=True,
    )
    invited = expect("INVITE", *patterns, options='rrs="true"')
    return f'{invited}{ok}<recv request="ACK">{tags}</recv>{pause(2)}{bye}{expect(200)}'


async def sipp(folder, *steps, calls=1, port=5061, options=(SERVICE,)):
    """Run a scenario, which must go as written."""
    scenario = folder / f"scenario-{port}.xml"
    steps = "\n".join(steps)
    scenario.write_text(f'<?xml version="1.0"?>\n<scenario name="test">\n{steps}\n</scenario>')
    command = f"-i 127.0.0.1 -mi 127.0.0.1 -ci 127.0.0.1 -p {port} -m {calls} -l {calls} -s 5551976"
    # Below 32768, where the system hands out no port to another socket.
    command += f" -mp {22000 + 4 * (port - 5000)} -nostdin -timeout 75s -timeout_error"
    process = await asyncio.create_subprocess_exec(
        *(need_program("sipp"), "-sf", scenario, *command.split(), *options),
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        cwd=folder,
    )
    try:
        _, complaint = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    assert process.returncode == 0, complaint.decode(errors="replace")
