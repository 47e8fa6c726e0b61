"""A language: the operator's folder of texts and recordings, laid over any that is shipped."""

from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from voiceline.dsp.files import AUDIO_SUFFIXES, read_comment
from voiceline.prompts.texts import (
    DEFAULT_PHRASE,
    ENGLISH,
    PHRASE,
    SHIPPED,
    TEXTS_FILE,
    PromptError,
    own_texts,
    shipped_texts,
    shipped_wordings,
)

STAND_INS = {
    "keyed": "not_speech",
    "too_few": "short",
    "others_talking": "noisy",
    "pin_or_none": "ask_pin",
}
"""Prompts that a language may lack, each with the plainer one that is then played."""

_STAMP = "voiceline prompt "


class Source(StrEnum):
    """Where a recording comes from. Of two for one prompt, the one listed later is played."""

    OUTDATED = "outdated"  # made by `prompts record` from another text, and so never played
    SHIPPED = "shipped"
    PIPER = "piper"
    OWN = "own"


class Recording(NamedTuple):
    path: Path
    source: Source
    text: str  # what it says, as far as can be told


class Language:
    def __init__(
        self,
        code: str = ENGLISH,
        phrase: str = DEFAULT_PHRASE,
        root: Path = SHIPPED,
        *,
        loose: bool = False,
    ) -> None:
        """`root` has a folder for each language. With `loose`, files directly in it are English."""
        self.code, self.folder = code, root / code
        if not (self.folder.is_dir() or (SHIPPED / code).is_dir()):
            raise PromptError(
                f"there is no language {code}, only {', '.join(codes_in(root))};"
                f" `voiceline prompts new {code}` starts one"
            )
        texts = shipped_texts(code).under(own_texts(self.folder))
        self.texts = texts.prompts | {PHRASE: _as_sentence(phrase)}
        self.screen, self.spoken_as = texts.screen, texts.spoken_as

        found = self._shipped()
        for folder in (root, self.folder) if loose and code == ENGLISH else (self.folder,):
            if folder != SHIPPED / code:
                found += self._recordings_in(folder)
        found.sort(key=lambda recording: list(Source).index(recording.source))
        self.recordings = {recording.path.stem.lower(): recording for recording in found}

    def recording(self, name: str) -> Recording | None:
        """The one to play, if there is any."""
        found = self.recordings.get(name)
        return found if found and found.source is not Source.OUTDATED else None

    @property
    def unwritten(self) -> list[str]:
        english = shipped_texts()
        spoken = [name for name in english.prompts if name not in self.texts]
        return spoken + [f"screen.{name}" for name in english.screen if name not in self.screen]

    @property
    def unrecorded(self) -> list[str]:
        """The prompts with no recording, apart from the phrase, which is optional."""
        return [name for name in shipped_texts().prompts if not self.recording(name)]

    def check(self) -> None:
        """Refuse a language with a gap. To fill it with English would leave callers guessing."""
        optional = {name for name in STAND_INS if not self.recording(name)}
        if names := [name for name in self.unwritten if name not in optional]:
            lack, remedy = "text", f"write them in {self.folder / TEXTS_FILE}"
        elif names := [name for name in self.unrecorded if name not in optional]:
            lack = "recording"
            remedy = (
                f"run `voiceline prompts record {self.code} --voice VOICE`,"
                f" or put your own in {self.folder}"
            )
        else:
            return
        some = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if names[6:] else "")
        raise PromptError(f"the language {self.code} has no {lack} for {some}: {remedy}")

    def _wordings(self, name: str) -> list[str]:
        """What a recording may say: the operator's own words, or else those of any release."""
        text, shipped = self.texts.get(name, ""), shipped_wordings(self.code).get(name, [])
        return shipped if text in shipped else [text]

    def _shipped(self) -> list[Recording]:
        """Shipped recordings whose texts are unchanged. The default phrase is always English."""
        texts = shipped_texts(self.code).prompts
        paths = {SHIPPED / self.code / f"{name}.wav": text for name, text in texts.items()}
        paths[SHIPPED / ENGLISH / f"{PHRASE}.wav"] = _as_sentence(DEFAULT_PHRASE)
        return [
            Recording(path, Source.SHIPPED, text)
            for path, text in paths.items()
            if text in self._wordings(path.stem) and path.exists()
        ]

    def _recordings_in(self, folder: Path) -> list[Recording]:
        names, found = prompt_names(), []
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if path.suffix.lower() not in AUDIO_SUFFIXES or path.name.startswith("."):
                continue
            if (name := path.stem.lower()) not in names:
                raise PromptError(f"{path} is not named after a prompt: {', '.join(names)}")
            comment, stamps = read_comment(path), {stamp(t): t for t in self._wordings(name)}
            if comment in stamps:
                found.append(Recording(path, Source.PIPER, stamps[comment]))
            else:
                source = Source.OUTDATED if comment.startswith(_STAMP) else Source.OWN
                found.append(Recording(path, source, self.texts.get(name, "")))
        return found


def prompt_names() -> list[str]:
    return [*shipped_texts().prompts, PHRASE]


def codes_in(root: Path) -> list[str]:
    """The shipped languages, and any more that the operator has begun."""
    files = *SHIPPED.glob(f"*/{TEXTS_FILE}"), *root.glob(f"*/{TEXTS_FILE}")
    return sorted({file.parent.name for file in files})


def stamp(text: str) -> str:
    """Kept in a synthetic recording's comment, to show when its text or the phrase has changed."""
    return _STAMP + sha256(text.encode()).hexdigest()[:16]


def _as_sentence(phrase: str) -> str:
    return phrase if phrase.endswith(("?", "!")) else phrase.rstrip(".") + "."
