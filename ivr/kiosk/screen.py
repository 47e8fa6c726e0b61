"""Draws a scene, in the characters and colours that even the Linux console has."""

from collections.abc import Sequence

from rich import box
from rich.align import Align
from rich.console import RenderableType
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from voiceline.ivr.dialogue.machine import MASK
from voiceline.ivr.kiosk.scene import Mood, Scene

BARS = 30
_FAINTEST_DB, _GOOD_DB, _LOUD_DB = -60, -40, -10
_WIDTH = 64

_COLOURS = {
    Mood.IDLE: "cyan",
    Mood.KEYING: "cyan",
    Mood.PROMPTING: "cyan",
    Mood.LISTENING: "yellow",
    Mood.WAITING: "cyan",
    Mood.GOOD: "green",
    Mood.BAD: "red",
    Mood.NEUTRAL: "white",
}
_WAVE = (
    "         ▄▄            ",
    "   ▄▄    ██ ▄▄    ▄▄   ",
    "██ ██ ██ ██ ██ ██ ██ ██",
    "   ▀▀    ██ ▀▀    ▀▀   ",
    "         ▀▀            ",
)
_MICROPHONE = (
    "  ▄███▄  ",
    "  █████  ",
    "█ ▀███▀ █",
    " ▀▄▄▄▄▄▀ ",
    "  ▄▄█▄▄  ",
)
_TICK = (
    "            ▄██",
    "          ▄██▀ ",
    "██▄     ▄██▀   ",
    " ▀██▄ ▄██▀     ",
    "   ▀███▀       ",
)
_CROSS = (
    "██▄     ▄██",
    " ▀██▄ ▄██▀ ",
    "   █████   ",
    " ▄██▀ ▀██▄ ",
    "██▀     ▀██",
)
_PICTURES = {Mood.LISTENING: _MICROPHONE, Mood.GOOD: _TICK, Mood.BAD: _CROSS}

_LETTERS = f"0123456789{MASK}_"
_FONT = (
    "█▀█ ▄█  ▀▀█ ▀▀█ █ █ █▀▀ █▀▀ ▀▀█ █▀█ █▀█         ",
    "█ █  █  █▀▀ ▀▀█ ▀▀█ ▀▀█ █▀█   █ █▀█ ▀▀█ ██      ",
    "▀▀▀ ▀▀▀ ▀▀▀ ▀▀▀   ▀ ▀▀▀ ▀▀▀   ▀ ▀▀▀ ▀▀▀     ▄▄▄ ",
)


def bars_for(level: float) -> int:
    """How much of the meter a level in dB of full scale lights."""
    return round(BARS * min(1, max(0, 1 - level / _FAINTEST_DB)))


def draw(title: str | None, scene: Scene, bars: int, width: int, height: int) -> RenderableType:
    """Each row keeps its place from scene to scene. A small screen goes without the picture."""
    colour = _COLOURS[scene.mood]
    roomy = height >= 20 and width >= 40
    picture = _picture(scene, width) if roomy else [scene.digits]
    rows = [
        (_steps(scene, colour, width), 3 if roomy else 1),
        (Text("\n".join(picture), colour), 6 if roomy else 1),
        (Text(scene.heading, f"bold {colour}"), 2 if roomy else 1),
        (Text(scene.caption, justify="center"), 4 if roomy else 3),
        (Text(scene.hint, "dim"), 2 if roomy else 1),
        (_meter(bars, scene.words["mic"]), 1),
    ]
    page = Table.grid(Column(width=width - 4))
    for text, lines in rows:
        page.add_row(
            Align.center(text, vertical="top", width=_WIDTH if text.justify else None, height=lines)
        )
    return Panel(
        Align.center(page, vertical="middle"),
        box.DOUBLE,
        title=Text(scene.words["title"] if title is None else title, "bold"),
        border_style=colour,
        height=height,
    )


def _steps(scene: Scene, colour: str, width: int) -> Text:
    styles = [colour] * scene.step + [f"bold reverse {colour}"] + ["dim"] * len(scene.steps)
    names = (Text(f" {name} ", style) for name, style in zip(scene.steps, styles, strict=False))
    fits = sum(len(name) + 6 for name in scene.steps) <= width
    return Text.assemble((" ── " if fits else "", "dim")).join(names)


def _picture(scene: Scene, width: int) -> Sequence[str]:
    keying = scene.mood is Mood.KEYING
    if not (keying or scene.digits):
        return _PICTURES.get(scene.mood, _WAVE)
    typed = scene.digits + ("_" if keying else "")
    if 4 * len(typed) > width - 4:
        return "", "", typed
    places = [4 * _LETTERS.index(letter) for letter in typed]
    return ["", *("".join(row[place : place + 4] for place in places) for row in _FONT)]


def _meter(bars: int, label: str) -> Text:
    colour = "cyan" if bars < bars_for(_GOOD_DB) else "green"
    colour = "red" if bars > bars_for(_LOUD_DB) else colour
    return Text.assemble((f"{label} ", "dim"), ("■" * bars, colour), ("·" * (BARS - bars), "dim"))
