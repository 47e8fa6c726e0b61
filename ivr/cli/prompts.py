"""`voiceline prompts`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Json
from voiceline.ivr.cli.output import print_json, print_table, progress, writing
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.home import Home
    from voiceline.prompts.language import Language

app = typer.Typer(name="prompts", help="Show, translate and record what callers hear.")

_CODE = typer.Argument(metavar="LANGUAGE", help="Its code, such as es.")
_DIGIT_SECONDS = 0.38  # so that a digit and its pause fit one beat
Row = dict[str, str | int | None]


@app.command("list")
def list_(code: Annotated[str | None, _CODE] = None, json: Json = False) -> None:
    """Show a language's texts and recordings. With no language, show what each one lacks."""
    with open_home(language=code) as home:
        rows = list(_texts(home.language(code)) if code else _languages(home))
    if json:
        for row in rows:
            print_json(row)
    else:
        print_table([name.capitalize() for name in rows[0]], map(dict.values, rows))


@app.command()
def new(code: Annotated[str, _CODE]) -> None:
    """Write a texts.toml to fill in. Use it to start a language, or to reword one."""
    from voiceline.prompts.texts import TEXTS_FILE, blank_texts

    with open_home(language=code) as home:
        file = home.prompts_folder / code / TEXTS_FILE
        with writing(file):
            _make_folder(home, code)
            with file.open("x", encoding="utf-8") as opened:
                opened.write(blank_texts())
    print(file)


@app.command()
def record(
    code: Annotated[str, _CODE],
    voice: Annotated[
        str,
        typer.Option(
            "--voice",
            metavar="VOICE",
            help="A Piper voice to download, such as es_ES-davefx-medium, or an .onnx file.",
        ),
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PROMPT]...", help="Which to record. Default: those that are missing."
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Record every prompt, as when changing the voice.")
    ] = False,
) -> None:
    """Record prompts and the phrase with a synthetic voice. Your own recordings are kept."""
    from voiceline.dsp.files import write_audio
    from voiceline.prompts.language import stamp
    from voiceline.store.files import replacing

    try:
        from voiceline.prompts.synthesis import Synthesiser
    except ImportError:
        advice = 'in a clone of voiceline, pip install ".[prompts]"'
        raise InputError(f"recording needs Piper: {advice}") from None

    with open_home(language=code) as home:
        language = home.language(code)
        if not (wanted := _to_record(language, names or [], everything)):
            print(f"{code}: nothing to record")
            return
        speaker = Synthesiser(voice)
        if speaker.language.split("-")[0] != code.split("-")[0]:
            print(f"That voice is made for {speaker.language}, not {code}.", file=sys.stderr)
        with writing(language.folder), progress("Recording") as advance:
            _make_folder(home, code)
            brisk = speaker.pace_for(max(language.texts.values(), key=len))
            for done, name in enumerate(wanted, 1):
                text = language.texts[name]
                digit = name.startswith("digit_")
                pace = speaker.pace_for(text, _DIGIT_SECONDS) if digit else brisk
                samples = speaker.say(text, language.spoken_as, pace)
                with replacing(language.folder / f"{name}.wav") as draft:
                    write_audio(draft, samples, stamp(text))
                    draft.chmod(0o644)  # the service may run as another user
                advance(done, len(wanted))
    print(f"{code}: recorded {len(wanted)} in {language.folder}")


def _to_record(language: Language, names: list[str], everything: bool) -> list[str]:
    from voiceline.prompts.language import STAND_INS, Source, prompt_names
    from voiceline.prompts.texts import PHRASE

    if set(language.unwritten) - STAND_INS.keys() and not names:
        language.check()
    own = {name: r.path for name, r in language.recordings.items() if r.source is Source.OWN}
    for name in names:
        if name not in language.texts:
            raise InputError(f"{language.code} has no text for a prompt named {name}")
        if name in own:
            raise InputError(f"{own[name]} is your own recording: move it away first")
    written = [name for name in prompt_names() if name in language.texts]
    if not everything:
        return names or [name for name in written if not language.recording(name)]
    # A voice of another language would garble the default phrase, which is English.
    phrase = language.recording(PHRASE)
    borrowed = phrase and phrase.source is Source.SHIPPED and not language.code.startswith("en")
    return [n for n in written if n not in own and not (n == PHRASE and borrowed)]


def _make_folder(home: Home, code: str) -> None:
    home.path.mkdir(0o700, parents=True, exist_ok=True)
    (home.prompts_folder / code).mkdir(parents=True, exist_ok=True)


def _languages(home: Home) -> Iterator[Row]:
    from voiceline.prompts.language import codes_in

    for language in map(home.language, codes_in(home.prompts_folder)):
        yield {
            "language": language.code,
            "name": language.screen.get("language_name"),
            "unwritten": len(language.unwritten),
            "unrecorded": len(language.unrecorded),
        }


def _texts(language: Language) -> Iterator[Row]:
    from voiceline.prompts.language import prompt_names
    from voiceline.prompts.texts import shipped_texts

    for name in prompt_names():
        found = language.recordings.get(name)
        recording = found.source.value if found else "missing"
        text = found.text if found else language.texts.get(name)
        yield {"name": name, "recording": recording, "text": text}
    for name in shipped_texts().screen:
        yield {"name": f"screen.{name}", "recording": None, "text": language.screen.get(name)}
