"""The prompts of every language that a service speaks, loaded and ready to play."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.dsp.files import read_audio
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.prompts.language import STAND_INS, Language, Recording, Source, prompt_names
from voiceline.prompts.texts import ENGLISH, PHRASE, SHIPPED, PromptError

PAUSE = silence(0.1)
BEAT = RATE // 2  # samples from one digit's start to the next: any faster is hard to repeat


class Prompt(NamedTuple):
    samples: Samples
    text: str


class Prompts:
    def __init__(self, *languages: Language) -> None:
        """The first language is the usual one. With none, that is English as it is shipped."""
        self.languages = {language.code: language for language in languages or [Language()]}
        phrases = {
            language.texts[PHRASE]: recording
            for language in reversed(self.languages.values())
            if (recording := language.recording(PHRASE))
        }
        self._prompts = {code: _load(each, phrases) for code, each in self.languages.items()}

    def say(self, names: Iterable[str], language: str | None = None) -> Prompt:
        """These prompts in turn, with a breath between. `es/goodbye` names its own language."""
        language = language or next(iter(self.languages))
        parts, texts = [], []
        for code, _, name in (name.rpartition("/") for name in names):
            prompts = self._prompts[code or language]
            if name != PHRASE or name in prompts:
                parts.append(prompts[name])
                texts.append(parts[-1].text)
            else:  # a screen can show a phrase that has no recording
                texts.append(self.languages[code or language].texts[PHRASE])
        samples = [sound for part in parts for sound in (part.samples, _pause_after(part))][:-1]
        return Prompt(np.concatenate([silence(0), *samples]), _caption(texts))

    def phrase_seconds(self, language: str) -> float | None:
        """How long the recording of the phrase lasts, if the language has one."""
        phrase = self._prompts[language].get(PHRASE)
        return len(phrase.samples) / RATE if phrase else None


def shipped(name: str) -> Samples:
    return read_audio(SHIPPED / ENGLISH / f"{name}.wav").at()


def _load(language: Language, phrases: dict[str, Recording]) -> dict[str, Prompt]:
    """A phrase is never translated, so another language's recording of the same one will do."""
    language.check()
    phrase, numerals = language.texts[PHRASE], {f"digit_{n}": str(n) for n in range(10)}
    prompts = {
        name: Prompt(_samples(recording), numerals.get(name, recording.text))
        for name in prompt_names()
        if (recording := language.recording(name))
    }
    if PHRASE not in prompts and (shared := phrases.get(phrase)):
        prompts[PHRASE] = Prompt(_samples(shared), phrase)
    if PHRASE not in prompts and (outdated := language.recordings.get(PHRASE)):
        raise PromptError(
            f"the recording of the phrase in {language.code} is of an earlier one: run"
            f" `voiceline prompts record {language.code} --voice VOICE`, or remove {outdated.path}"
        )
    if PHRASE not in prompts:  # then callers are expected to know it
        prompts["ask_phrase"] = prompts["ask_own_phrase"]
    return {name: prompts[plainer] for name, plainer in STAND_INS.items()} | prompts


def _samples(recording: Recording) -> Samples:
    samples = read_audio(recording.path).at()
    if recording.source is not Source.SHIPPED and decode_keys(samples):
        raise PromptError(
            f"{recording.path} holds a Touch-Tone, whose echo would be taken for a key"
        )
    return samples


def _pause_after(prompt: Prompt) -> Samples:
    """A short digit waits for the beat, so that a string is evenly paced."""
    rest = BEAT - len(prompt.samples) if prompt.text.isdigit() else 0
    return silence(max(rest, len(PAUSE)) / RATE)


def _caption(texts: list[str]) -> str:
    """In a menu, each digit ends a sentence."""
    return " ".join(
        text + "." * (text.isdigit() and not following.isdigit())
        for text, following in zip_longest(texts, texts[1:], fillvalue="0")
    )
