"""A stand-in for Twilio, written from its documents, which signs with its library.

It sends a frame every 20 ms, so run it on the modem rig's clock, which skips the waiting.
"""

import asyncio
import base64
import json
import secrets
from collections import deque
from xml.etree import ElementTree

import httpx
from twilio.request_validator import RequestValidator
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.signalling.dtmf import KeyDecoder
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.playout import Playout

URL, TOKEN = "https://voice.example/line", "12345678901234567890123456789012"
MU_LAW = codec_named("mu-law")
FORMAT = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}


class TwilioCall:
    def __init__(self, address, token=TOKEN):
        self.address, self.sign = address, RequestValidator(token).compute_signature
        self.sid = f"CA{secrets.token_hex(16)}"
        self.dialled = []  # each destination, with the number that it was shown
        self.fields = {
            "CallSid": self.sid,
            "From": "+15550123",
            "CallStatus": "ringing",
            "CallerName": "",
            "To": "+15550100",
        }

    async def post(self, url, more=None, **changes):
        """With `more` fields, and with `changes` made after signing."""
        fields = self.fields | (more or {})
        headers = {"X-Twilio-Signature": self.sign(url, fields)}
        async with httpx.AsyncClient(trust_env=False, verify=False) as client:  # plain HTTP
            local = url.replace(URL, f"http://{self.address}")
            return await client.post(local, data=fields | changes, headers=headers)

    async def fetch(self, url, **more):
        reply = await self.post(url, more)
        return list(ElementTree.fromstring(reply.raise_for_status().text))

    async def ring(self, query=""):
        """Ask the voice webhook, and note what its TwiML says."""
        self._connect(*await self.fetch(f"{URL}/voice{query}"))

    def _connect(self, verb):
        (stream,) = verb
        assert (verb.tag, stream.tag) == ("Connect", "Stream")
        self.action, self.stream_url = verb.get("action"), stream.get("url")
        self.parameters = {each.get("name"): each.get("value") for each in stream}

    async def open_stream(self, slash=""):
        self.stream_sid, self.fields["CallStatus"] = f"MZ{secrets.token_hex(16)}", "in-progress"
        headers = {"X-Twilio-Signature": self.sign(self.stream_url + slash, {})}
        local = self.stream_url.replace(URL.replace("https", "wss"), f"ws://{self.address}")
        self.socket = await connect(local, additional_headers=headers, proxy=None)
        await self.send("connected", protocol="Call", version="1.0.0")
        start = {"callSid": self.sid, "customParameters": self.parameters, "mediaFormat": FORMAT}
        await self.send("start", start=start | {"tracks": ["inbound"]})

    async def send(self, event, **content):
        await self.socket.send(json.dumps({"event": event, "streamSid": self.stream_sid} | content))

    async def send_audio(self, samples, milliseconds):
        payload = base64.b64encode(MU_LAW.encode(samples)).decode()
        media = {"track": "inbound", "timestamp": str(milliseconds), "payload": payload}
        await self.send("media", media=media)

    async def talk(self, caller, mark_delay=0, until=lambda: False, leaves_out=lambda audio: False):
        """Carry a stream until either end leaves. Marks come back `mark_delay` frames late."""
        due, waiting, frame, decoder = deque(), deque(), 0, KeyDecoder()
        playout = Playout(lambda: due.append((frame + mark_delay, waiting.popleft())))

        async def listen():
            audio = b""
            async for text in self.socket:
                message = json.loads(text)
                assert message["streamSid"] == self.stream_sid
                if message["event"] == "media":
                    audio += base64.b64decode(message["media"]["payload"])
                elif message["event"] == "mark":
                    waiting.append(message["mark"])
                    playout.add(MU_LAW.decode(audio))
                    audio = b""
                else:
                    assert message["event"] == "clear"
                    playout.clear()

        listener = asyncio.create_task(listen())
        try:
            while not (listener.done() or until()):
                if caller.gone:
                    return await self.send("stop", stop={"callSid": self.sid})
                frame += 1
                spoken = caller.exchange(playout.take(FRAME))
                if not leaves_out(spoken):
                    await self.send_audio(spoken, (frame - 1) * FRAME * 1000 // RATE)
                for press in decoder.feed(spoken):
                    await self.send("dtmf", dtmf={"track": "inbound_track", "digit": press.key})
                while due and due[0][0] <= frame:
                    await self.send("mark", mark=due.popleft()[1])
                await asyncio.sleep(FRAME / RATE)
            if listener.done():
                listener.result()
        except ConnectionClosed:
            pass
        finally:
            listener.cancel()

    async def what_next(self):
        """The verbs that follow the stream, as pairs of a tag and its text."""
        return _outline(await self.fetch(self.action))

    async def follow(self, caller, *statuses, **options):
        """Obey the TwiML until the call leaves us, and give the verbs with which it does.

        Each dial ends with the next of `statuses`, or else `completed`.
        """
        statuses = iter(statuses)
        await self.talk(caller, **options)
        verbs = await self.fetch(self.action)
        while verbs[0].tag in ("Dial", "Connect"):
            if verbs[0].tag == "Dial":
                verbs = await self.dial(verbs[0], next(statuses, "completed"))
            else:
                self._connect(*verbs)
                await self.open_stream()
                await self.talk(caller, **options)
                verbs = await self.fetch(self.action)
        return _outline(verbs)

    async def dial(self, verb, status, talk=120):
        """The destination talks for `talk` seconds, and only then is the action asked."""
        (noun,), shown = verb, verb.get("callerId", self.fields["From"])
        self.dialled.append((noun.text, shown))
        if noun.tag == "Number" and not shown.startswith("+1555"):  # error 13214
            status = "failed"
        if status == "no-answer":
            await asyncio.sleep(int(verb.get("timeout", 30)) + 5)
        elif status == "canceled":
            self.fields["CallStatus"] = "completed"
        elif status == "completed":
            if "answered" in noun.get("statusCallbackEvent", ""):
                leg = {"CallSid": f"CA{secrets.token_hex(16)}", "ParentCallSid": self.sid}
                (await self.post(noun.get("statusCallback"), leg)).raise_for_status()
            await asyncio.sleep(talk)
        return await self.fetch(verb.get("action"), DialCallStatus=status)


def _outline(verbs):
    return [(part.tag, part.text) for verb in verbs for part in verb.iter()]
