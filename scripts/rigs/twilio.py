"""A stand-in for Twilio, written from its documents, which signs with its library.

Its clock is the audio that it has sent, so a call runs as fast as the service answers.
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

from voiceline.dsp.audio import FRAME
from voiceline.dsp.signalling.dtmf import KeyDecoder
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.playout import Playout

URL, TOKEN = "https://voice.example/line", "12345678901234567890123456789012"
MU_LAW = codec_named("mu-law")
FORMAT = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}


class TwilioCall:
    def __init__(self, address, token=TOKEN):
        self.address, self.sign = address, RequestValidator(token).compute_signature
        self.sid, self.stream_sid = f"CA{secrets.token_hex(16)}", f"MZ{secrets.token_hex(16)}"
        self.fields = {
            "CallSid": self.sid,
            "From": "+15550123",
            "CallerName": "",
            "To": "+15550100",
        }

    async def post(self, url, **changes):
        """With `changes` made after signing."""
        headers = {"X-Twilio-Signature": self.sign(url, self.fields)}
        async with httpx.AsyncClient(trust_env=False) as client:
            local = url.replace(URL, f"http://{self.address}")
            return await client.post(local, data=self.fields | changes, headers=headers)

    async def ring(self):
        """Ask the voice webhook, and note what its TwiML says."""
        (verb,) = ElementTree.fromstring((await self.post(f"{URL}/voice")).text)
        (stream,) = verb
        assert (verb.tag, stream.tag) == ("Connect", "Stream")
        self.action, self.stream_url = verb.get("action"), stream.get("url")
        self.parameters = {each.get("name"): each.get("value") for each in stream}

    async def open_stream(self, slash=""):
        headers = {"X-Twilio-Signature": self.sign(self.stream_url + slash, {})}
        local = self.stream_url.replace(URL.replace("https", "wss"), f"ws://{self.address}")
        self.socket = await connect(local, additional_headers=headers, proxy=None)
        await self.send("connected", protocol="Call", version="1.0.0")
        start = {"callSid": self.sid, "customParameters": self.parameters, "mediaFormat": FORMAT}
        await self.send("start", start=start | {"tracks": ["inbound"]})

    async def send(self, event, **content):
        await self.socket.send(json.dumps({"event": event, "streamSid": self.stream_sid} | content))

    async def talk(self, caller, mark_delay=0, until=lambda: False):
        """Carry the call until either end leaves. Marks come back `mark_delay` frames late."""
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
                payload = base64.b64encode(MU_LAW.encode(spoken)).decode()
                await self.send("media", media={"track": "inbound", "payload": payload})
                for press in decoder.feed(spoken):
                    await self.send("dtmf", dtmf={"track": "inbound_track", "digit": press.key})
                while due and due[0][0] <= frame:
                    await self.send("mark", mark=due.popleft()[1])
                await self.keep_pace()
            if listener.done():
                listener.result()
        except ConnectionClosed:
            pass
        finally:
            listener.cancel()

    async def keep_pace(self):
        await asyncio.sleep(0)

    async def what_next(self):
        """The verbs that follow the stream, as pairs of a tag and its text."""
        twiml = ElementTree.fromstring((await self.post(self.action)).text)
        return [(verb.tag, verb.text) for verb in twiml.iter() if verb is not twiml]
