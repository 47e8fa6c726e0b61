"""Hears a whole call, knows what the service has played, and cuts each answer out as a take."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames
from voiceline.dsp.takes.answers import Answer, Expected, answers_in, still_to_say
from voiceline.dsp.takes.echo import LATEST, TAIL, Echo, echo_in, find_delay
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.tape import Tape
from voiceline.dsp.takes.utterances import MARGIN, audible_and_tone, hops_of

Doubt = Literal["too_few", "others_talking", "cut_off"]

WAIT, LONGEST = 6 * RATE, 12 * RATE
"""Samples: for the caller to begin once the prompt is over, and for the answer."""

_CONTEXT = 5 * RATE  # kept from before an answer, to tell the caller from the room
_GLANCE = 50 * HOP  # the shortest pause that ends an answer
_BEFORE_KEY, _AFTER_KEY = 4, 20  # frames around the start of a press; a longer one shows as a tone
_MURMUR = 0.03  # of full scale: nothing fainter can interrupt a prompt
_SLACK = RATE // 10  # by which a line may deliver its audio early
_OVER_THE_TONE = 50  # frames before a prompt's end by which the last digit has been heard


class Cut(NamedTuple):
    samples: Samples
    """The answer without keys, tones or echo. If nobody spoke, it is the silence."""

    at: int
    """The sample of the call at which it began."""

    spoken_until: int | None
    doubt: Doubt | None = None


@dataclass
class _Prompt:
    samples: Samples
    at: int
    audible_from: int
    """Later than `at` on a line that cannot hear while it plays."""

    delay: int | None = None
    echo: Echo | None = None
    is_settled: bool = False


@dataclass
class _Question:
    expected: Expected
    since: int
    ready: int | None = None
    """When its prompt ended."""


class _Audio(NamedTuple):
    samples: Samples
    levels: Frames
    tone: Mask
    echo: Mask


class Recorder:
    """It looks at the audio only when an answer could be over, which keeps a call cheap.

    Those moments are counted in samples, so the size of the chunks makes no difference.
    """

    def __init__(self) -> None:
        self.now = 0
        self.is_answering = False
        """Whether the caller has surely begun the answer that is expected."""

        self._tape = Tape()
        self._prompts: list[_Prompt] = []
        self._keys: list[int] = []
        self._answers: list[tuple[int, int]] = []
        self._question: _Question | None = None
        self._due: float = np.inf
        self._deaf_until: float = np.inf

    def hear(self, samples: Samples) -> Cut | None:
        """The answer that is expected, once it is over."""
        self._tape.add(samples)
        self.now = self._tape.now
        while self.now >= self._due and self._question:
            if cut := self._look(self._question, int(self._due)):
                self.cancel()
                return cut
        return None

    def note_key(self, at: int) -> None:
        self._keys.append(at)

    def note_prompt(self, samples: Samples, *, is_over: bool = False) -> None:
        """It is about to be played, or with `is_over`, was played while nothing could be heard."""
        self._forget(self.now - _CONTEXT - LONGEST * bool(self._question))
        at = _whole(self.now - _SLACK - is_over * len(samples))
        self._deaf_until = self.now if is_over else np.inf
        if is_over:  # and so is any key that was sounding as it began
            self._keys = [min(at, self.now - _AFTER_KEY * HOP) for at in self._keys]
        self._prompts.append(_Prompt(samples, at, _whole(self.now) if is_over else max(0, at)))

    def note_hush(self) -> None:
        for prompt in self._prompts:
            prompt.samples = prompt.samples[: self.now - prompt.at]

    def expect(self, expected: Expected) -> None:
        """The phrase may already have begun, at any time since the last key or answer."""
        latest = max([0, *self._keys[-1:], *(stop for _, stop in self._answers[-1:])])
        since = self.now if expected.digits else max(latest, self._tape.origin)
        self._question, self.is_answering = _Question(expected, since), False
        self._due = np.inf if expected.digits else _whole(self.now + _GLANCE)

    def note_prompt_over(self) -> None:
        if self._question and self._question.ready is None:
            self._question.ready = self.now
            self._due = _whole(self.now + _GLANCE)

    def cancel(self) -> None:
        self._question, self._due = None, np.inf

    def _look(self, question: _Question, now: int) -> Cut | None:
        said = self._tape.between(question.since, now)[_AFTER_KEY * HOP :]
        if question.ready is None and not (abs(said) > _MURMUR).any():
            self._due = now + _GLANCE
            return None
        heard, expected, frame = self._heard(now), question.expected, self._frame
        last = len(heard.levels)
        ready = last if question.ready is None else frame(question.ready)
        told, earlier = ready - _OVER_THE_TONE, self._mask(heard.levels, self._answers)
        ours, since = heard.tone | heard.echo, frame(question.since)
        answers = answers_in(heard.levels, ours, earlier, since, told, expected)
        # Only a whole answer can come early, as when the digits are read from a screen.
        answers = [
            answer
            for answer in answers
            if answer.stop >= told or (answer.is_loud and answer.seems_whole(expected))
        ]
        longest = LONGEST // HOP - 2 * MARGIN
        timed = [(a, min(a.stop + a.pause(expected), a.first + longest)) for a in answers]
        sure = [
            (answer, end)
            for answer, end in timed
            if (answer.is_loud if answer.first < told else answer.stands_out)
            and answer.is_more_than_a_filler()
        ]
        self.is_answering = bool(sure)
        patience = ready + WAIT // HOP
        begun = [pair for pair in timed if pair[0].first < patience]
        # Anything less may be a cough or a passer-by, so it counts only if nothing better comes.
        end = sure[0][1] if sure else max([patience, *(end for _, end in begun)])
        if last < end:
            to_say = 0 if question.ready is None else still_to_say(answers, expected)
            self._due = now + min((end - last) * HOP, _GLANCE + to_say * HOP)
            return None
        if not (sure or begun):
            return Cut(_excerpt(heard, last - WAIT // HOP // 2, last), now - WAIT // 2, None)
        answer, end = sure[0] if sure else max(begun, key=lambda pair: pair[0].peak)
        return self._cut(heard, answer, end, expected)

    def _cut(self, heard: _Audio, answer: Answer, end: int, expected: Expected) -> Cut:
        first, stop = answer.first, min(answer.stop, end)
        start, until = (self._tape.origin + frame * HOP for frame in (first, stop))
        self._answers.append((start - MARGIN * HOP, until + MARGIN * HOP))
        doubt: Doubt | None = None
        if abs(start - self._deaf_until) < _SLACK:
            doubt = "cut_off"
        elif answer.is_talked_over:
            doubt = "others_talking"
        elif answer.stands_out and answer.most_digits() < expected.digits:
            doubt = "too_few"
        return Cut(_excerpt(heard, first, stop), max(0, start - MARGIN * HOP), until, doubt)

    def _heard(self, now: int) -> _Audio:
        take = self._tape.take(now)
        samples = raw = take.samples
        audible, tone = audible_and_tone(take)
        ceiling = np.full(len(take.levels), -np.inf, np.float32)
        for prompt in self._prompts:
            start = prompt.audible_from - self._tape.origin
            if not prompt.is_settled:
                self._seek_echo(prompt, samples, start, audible & ~tone)
            if echo := prompt.echo:
                samples = samples.copy()
                samples[start : start + len(echo.samples)] -= echo.samples
                part = ceiling[start // HOP :][: len(echo.ceiling)]
                np.maximum(part, echo.ceiling, out=part)
        if samples is not raw:
            audible, tone = audible_and_tone(take := Take(samples))
        presses = ((at - _BEFORE_KEY * HOP, at + _AFTER_KEY * HOP) for at in self._keys)
        tone = tone | self._mask(take.levels, list(presses))
        return _Audio(samples, take.levels, tone, audible & (take.levels < ceiling))

    def _seek_echo(self, prompt: _Prompt, samples: Samples, start: int, sounds: Mask) -> None:
        """`start` is the first of the samples in which it could be."""
        at = prompt.at - self._tape.origin
        latest = max(at, start - RATE) + LATEST  # by when any echo has begun
        stop = at + len(prompt.samples) + (LATEST if prompt.delay is None else prompt.delay) + TAIL
        heard = samples[start:stop]
        if prompt.delay is None and np.count_nonzero(sounds[start // HOP : latest // HOP]) > 10:
            skipped = max(0, start - at - LATEST)
            lead = np.pad(heard[: latest + RATE - start], (start - at - skipped, 0))
            prompt.delay = find_delay(prompt.samples[skipped:][: len(lead)], lead)
        if prompt.delay is None:
            is_silent = not sounds[start // HOP : latest // HOP].any()
            prompt.is_settled = len(samples) >= latest + (0 if is_silent else RATE // 2)
            return
        played = np.pad(prompt.samples, (prompt.delay, LATEST + TAIL))[start - at :][: len(heard)]
        prompt.echo = echo_in(heard, played) if len(heard) >= WIDTH and played.any() else None
        prompt.is_settled = len(samples) >= stop

    def _forget(self, before: int) -> None:
        """Never within the echo of a prompt, which is found and kept as a whole."""
        self._prompts = [p for p in self._prompts if p.at + len(p.samples) + LATEST > before]
        self._tape.forget(min([before, *(prompt.audible_from for prompt in self._prompts)]))

    def _frame(self, sample: int) -> int:
        return max(0, sample - self._tape.origin) // HOP

    def _mask(self, levels: Frames, spans: list[tuple[int, int]]) -> Mask:
        mask = np.zeros(len(levels), np.bool_)
        for start, stop in spans:
            mask[self._frame(start) : self._frame(stop)] = True
        return mask


def _whole(sample: int) -> int:
    return sample // HOP * HOP


def _excerpt(heard: _Audio, first: int, stop: int) -> Samples:
    """Tones are cut out rather than silenced, since a hole would pass for a very quiet line."""
    keep = ~(heard.tone | heard.echo)
    keep[first:stop] = ~heard.tone[first:stop]
    keep[: max(0, first - MARGIN)] = keep[stop + MARGIN :] = False
    return heard.samples.reshape(-1, HOP)[hops_of(keep)].ravel()
