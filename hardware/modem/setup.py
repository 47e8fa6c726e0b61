"""Bringing a modem from any state to waiting for a ring in voice mode."""

import asyncio
import re
from contextlib import suppress

from voiceline.dsp.audio import RATE
from voiceline.hardware.errors import LineError
from voiceline.hardware.modem.codecs import Codec, codec_named, offers
from voiceline.hardware.modem.port import Port
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.modem.wire import CAN, ETX, ModemParser, signals

SETTLE = 0.3  # seconds for a modem to stop streaming, and for what it says to that to arrive


async def recover(port: Port) -> None:
    """End whatever transfer a fault or a killed process has left running."""
    await port.write(signals(f"{CAN}{ETX}!^") + b"\r")
    await asyncio.sleep(SETTLE)
    port.parser = ModemParser()


async def prepare(port: Port, settings: ModemSettings) -> Codec:
    """Reset the modem and set it up, without writing to its stored profile."""
    with suppress(LineError):  # the profile may have it answer in digits
        await port.query("ATZ")
    for command in "ATV1", "ATE0", "ATH", "ATS0=0":
        await port.query(command)
    for command in settings.commands:
        await port.require(command)
    await port.try_commands("AT+VCID=1", "AT#CID=1")
    await _enter_voice_mode(port)
    codec = await _choose_codec(port, settings)
    await port.try_commands("AT+VSD=128,0", "AT+VSD=0,0")  # the call keeps its own timers
    await port.try_commands("AT+VIT=0")
    await port.try_commands(f"AT+VGT={settings.play_gain}")
    await port.try_commands(f"AT+VGR={settings.record_gain}")
    await port.try_commands("AT+IFC=2,2", "AT+FLO=2")
    return codec


async def identify(port: Port) -> str:
    """What the modem calls itself."""
    return " ".join(await port.query("ATI3") or await port.query("ATI0") or ["an unnamed modem"])


async def _enter_voice_mode(port: Port) -> None:
    reply = await port.query("AT+FCLASS=?") or []
    listing = next((line for line in reply if re.fullmatch(r"(\+FCLASS\W*)?[-\d.,() ]+", line)), "")
    classes = re.findall(r"\d+(?:\.\d+)?", listing)
    if classes and "8" not in classes:
        raise LineError(f"the modem has no voice mode (class 8), only {', '.join(classes)}")
    if not await port.try_commands("AT+FCLASS=8"):
        raise LineError("the modem refused voice mode (AT+FCLASS=8); newer firmware may have it")


async def _choose_codec(port: Port, settings: ModemSettings) -> Codec:
    listing = await port.query("AT+VSM=?") or []
    choices = [offer for offer in offers(listing) if settings.codec in (None, offer[0])]
    if settings.codec and settings.codec_number is not None:
        choices = [(settings.codec, settings.codec_number)]
    for name, number in choices:
        if await port.try_commands(f"AT+VSM={number},{RATE}", f"AT+VSM={number},{RATE},0,0"):
            return codec_named(name)
    raise LineError(
        f"the modem takes no {settings.codec or 'G.711 or linear'} audio at {RATE} Hz;"
        f" it lists {'; '.join(listing) or 'nothing'}. Set codec and codec_number under [modem]"
    )
