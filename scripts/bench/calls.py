"""How many real-time AudioSocket calls the service holds, and how fast a simulated call runs.

    python -m scripts.bench.calls [--calls 200 400] [--seconds 20] [--no-pin]

Each call is first made alone, over the loopback line. Its caller's side is then played again
from another process, among all the others, to a service whose store began the same.
"""

import argparse
import gc
import math
import socket
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

import numpy as np

from scripts.bench.crowd import Measured, enrol_crowd, rehearse, report_agreement
from voiceline.dsp.audio import FRAME, RATE, to_pcm16
from voiceline.hardware.audiosocket.line import AudioSocketLine
from voiceline.hardware.audiosocket.protocol import AUDIO, CALL_ID, pack
from voiceline.hardware.audiosocket.settings import AudioSocketSettings
from voiceline.hardware.network import PERIOD

RAMP = 28
"""Seconds over which the first calls are placed: about the length of one."""

SILENCE = pack(AUDIO, bytes(2 * FRAME))


class Dialled:
    """One call in progress: a rehearsed caller's side, sent at the pace of the clock."""

    def __init__(self, port, number, side):
        self.number, self.side = number, side
        self.sent = []  # when each frame left
        self.heard, self.last_heard = 0, None
        self.gap = 0.0  # the longest wait for a frame
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.sendall(pack(CALL_ID, uuid.UUID(int=number).bytes))
        self.socket.setblocking(False)

    def beat(self):
        """Send a frame, and say whether the call goes on."""
        now, start = time.monotonic(), 2 * FRAME * len(self.sent)
        frame = self.side[start : start + 2 * FRAME]
        self.sent.append(now)
        try:
            self.socket.send(pack(AUDIO, frame) if frame else SILENCE)
            self.heard += len(data := self.socket.recv(65536))
        except BlockingIOError:
            return True
        except ConnectionError:
            return False
        self.gap, self.last_heard = max(self.gap, now - (self.last_heard or now)), now
        return bool(data) and self.heard % len(SILENCE) == 0  # else the closing message has come


def place_calls(port, sides, at_once, seconds):
    """Ramp up, and replace each call that ends until the time is up. Gives all the calls."""
    waiting, live, placed = list(enumerate(sides))[::-1], [], []
    began = due = time.monotonic()
    while live or not placed:
        elapsed = due - began
        wanted = at_once * min(1, elapsed / RAMP) if elapsed < RAMP + seconds else 0
        while waiting and len(live) < wanted:
            placed.append(Dialled(port, *waiting.pop()))
            live.append(placed[-1])
        for call in [call for call in live if not call.beat()]:
            call.socket.close()
            live.remove(call)
        due += PERIOD
        time.sleep(max(0, due - time.monotonic()))
    return placed, began + RAMP


def measure(folder, rehearsals, at_once, seconds):
    sides = [to_pcm16(rehearsal.side) for rehearsal in rehearsals]
    gc.freeze()  # so that the callers do not stall
    with Measured(folder, audiosocket_line, at_once) as service:
        placed, full = place_calls(service.port, sides, at_once, seconds)
    by_call = {verdict.call: verdict for verdict in service.verdicts}
    verdicts = [by_call.get(str(uuid.UUID(int=call.number))) for call in placed]
    report_agreement(rehearsals, verdicts)

    latencies = []
    for call_id, samples, judged in service.judgements:
        sent = placed[uuid.UUID(call_id).int].sent
        if full <= judged <= full + seconds:
            latencies.append(1000 * (judged - sent[min(samples // FRAME, len(sent)) - 1]))
    median, p99, worst = np.percentile(latencies, [50, 99, 100])
    print(
        f"from the last frame of a take or a PIN to its verdict, {len(latencies)} at full load: "
        f"median {median:.0f} ms, 99th percentile {p99:.0f} ms, worst {worst:.0f} ms"
    )
    print(f"longest wait for a frame in any call: {1000 * max(c.gap for c in placed):.0f} ms")
    service.report_cost(sum(len(call.sent) for call in placed) * PERIOD)


def audiosocket_line(max_calls):
    return AudioSocketLine(AudioSocketSettings(listen="127.0.0.1:0"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, nargs="+", default=[200], help="calls at once")
    parser.add_argument("--seconds", type=int, default=20, help="time at full load")
    parser.add_argument("--no-pin", action="store_true", help="give the customers no PIN")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        enrolled = Path(scratch, "enrolled")
        enrol_crowd(enrolled, pin=not options.no_pin)
        count = math.ceil(max(options.calls) * (1 + options.seconds / RAMP))
        rehearsals = rehearse(enrolled, count)
        spent = sum(rehearsal.seconds for rehearsal in rehearsals)
        audio = sum(len(rehearsal.side) for rehearsal in rehearsals) / RATE
        reasons = dict(Counter(rehearsal.verdict.reason for rehearsal in rehearsals))
        print(f"{count} calls alone over loopback: {audio / spent:.0f}x real time; {reasons}")
        for calls in options.calls:
            print(flush=True)
            measure(enrolled, rehearsals, calls, options.seconds)


if __name__ == "__main__":
    main()
