"""How well the answer is found within a take, for callers with habits and for recordings.

    python -m scripts.bench.answers [calls] [strings] [recordings] [--odd] [--whole]

The method was tuned on the odd-numbered speakers, so this reports on the even ones unless told
otherwise. With --whole, every take is scored as it is. There is no reuse check.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import soundfile

from scripts.rigs.asides import cough, parted
from scripts.rigs.conditions import spoken
from scripts.rigs.strings import WORDS, Talker, drawn, seeded, words
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Match
from voiceline.dsp.files import read_audio
from voiceline.dsp.simulation.linemodel import SPEECH_RMS, LineModel
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import Panel, template_from, trial_take
from voiceline.ivr.simulation.habits import um
from voiceline.ivr.verification.decision import Tries, decide_voice
from voiceline.ivr.verification.scoring import answer_in

PHRASE, DIGITS = engine_named("aligned"), engine_named("digits")
UNUSABLE = Match(-99, -99)

# Each gives the sounds and pauses of a take, from an answer, another saying of it and a word.
HABITS = {
    "none": lambda said, again, word, rng: [said],
    "um, no pause": lambda said, again, word, rng: [um(again, rng.uniform(0.45, 1)), said],
    "um, a pause": lambda said, again, word, rng: [
        um(again, rng.uniform(0.45, 1)),
        rng.uniform(0.1, 1.5),
        said,
    ],
    "a pause within": lambda said, again, word, rng: _within(said, rng, rng.uniform(1, 2)),
    "um within": lambda said, again, word, rng: _within(said, rng, 0.2, um(again, 0.6), 0.2),
    "starts over": lambda said, again, word, rng: [parted(again, 0.45)[0], _gap(rng), said],
    "says it twice": lambda said, again, word, rng: [again, _gap(rng), said],
    "a word before": lambda said, again, word, rng: [word, _gap(rng), said],
    "a word after": lambda said, again, word, rng: [said, _gap(rng), word],
    "a cough": lambda said, again, word, rng: [cough(rng, rng.uniform(0.08, 0.5)), _gap(rng), said][
        :: rng.choice([-1, 1])
    ],
    "talk 15 dB down": lambda said, again, word, rng: [1.0, said, 1.0],
    "gain control": lambda said, again, word, rng: [2.0, said],
    "noise gate": lambda said, again, word, rng: [said],
}


def _gap(rng):
    return rng.uniform(0.1, 0.8)


def _within(said, rng, *between):
    before, after = parted(said, rng.uniform(0.3, 0.7))
    return [before, *between, after]


@cache
def real_strings():
    found = defaultdict(list)
    with (WORDS.parent / "strings.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            said = read_audio(WORDS.parent / row["file"]).at()
            found[row["speaker"]].append((row["digits"], levelled(said)))
    return found


def levelled(said):
    return said * np.float32(SPEECH_RMS / said.std())


def carried(line, rng, *parts):
    sounds = [silence(part) if np.isscalar(part) else part for part in (0.3, *parts, 0.3)]
    return line.carry(np.concatenate(sounds), rng)


class Bench:
    def __init__(self, odd, whole, folder):
        self.odd, self.whole, self.talk = odd, whole, Path(folder, "talk.wav")
        talk = np.concatenate([strings[0][1] for strings in real_strings().values()])
        soundfile.write(self.talk, talk, RATE)

    def chosen(self, speakers):
        return [speaker for speaker in speakers if int(speaker[-2:]) % 2 == self.odd]

    def line(self, habit, line):
        changes = {
            "talk 15 dB down": {"background": self.talk, "background_db": 15},
            "gain control": {"gain_control_db": 12},
            "noise gate": {"gate_ms": 130},
        }
        return replace(line, **changes.get(habit, {}))

    def answer(self, panel, customer, take):
        if take.flaw or self.whole:
            return take.analysis
        template = panel.templates[customer]
        return answer_in(panel.engine, template, take.sound, take.digits, take.analysis)

    def tries(self, panel, customer, takes):
        """What the decision is told after the first take, and after both."""
        answers = [self.answer(panel, customer, take) for take in takes]
        engine, template, cohort = panel.engine, panel.templates[customer], panel.cohorts[customer]
        matches = [engine.match_take(template, a, cohort) if a else UNUSABLE for a in answers]
        both = (
            engine.score(template, answers, cohort) if engine is PHRASE and all(answers) else None
        )
        return Tries(panel.thresholds, matches[:1]), Tries(panel.thresholds, matches, both)

    def calls(self):
        """Phrase and digits, with the habit in both and at both tries, among 29 other customers."""
        phrases, others = spoken("arabic/a"), spoken("arabic/c")
        voiceprints = {}
        for speaker, takes in phrases.items():
            rng = seeded("enrol", speaker)
            said = [("", carried(LineModel(), rng, levelled(take))) for take in takes[:5]]
            voiceprints[speaker] = template_from(PHRASE, said)
        panels = Panel(PHRASE, voiceprints), joined_panel("arabic")
        callers = self.chosen(phrases)
        print(f"{'Accepted':18}{'owners':>12}{'on field lines':>16}{'strangers':>12}")
        for habit, parts_of in HABITS.items():
            counts = defaultdict(list)
            for caller, kind, turn in product(callers, ("good", "field"), (0, 1)):
                rng = seeded(habit, caller, kind, turn)
                line = self.line(habit, LineModel.random(rng) if kind == "field" else LineModel())
                word, takes = parted(levelled(others[caller][turn]), 0.25)[0], ([], [])
                for n in 5 + 2 * turn, 6 + 2 * turn:
                    asked = drawn(rng)
                    strings = (Talker(caller).say(asked, [k] * 5, "close", rng) for k in (n, 9))
                    said = ("", phrases[caller][n], phrases[caller][9]), (asked, *strings)
                    for panel, heard, (digits, *both) in zip(panels, takes, said, strict=True):
                        take = carried(line, rng, *parts_of(*map(levelled, both), word, rng))
                        heard.append(trial_take(panel.engine, Take(take), digits))
                strangers = rng.choice([c for c in phrases if c != caller], 4, replace=False)
                for customer in caller, *strangers:
                    tries = (self.tries(p, customer, t) for p, t in zip(panels, takes, strict=True))
                    accepted = any(decide_voice(*each) for each in zip(*tries, strict=True))
                    counts[kind if customer == caller else "stranger"].append(accepted)
            good, field, stranger = (share(counts[k]) for k in ("good", "field", "stranger"))
            print(f"{habit:18}{good:>12}{field:>16}{stranger:>12}", flush=True)

    def strings(self):
        """One try at the digits alone: the words are right, and the voice favours the owner."""
        real = real_strings()
        templates = {speaker: template_from(DIGITS, said[:6]) for speaker, said in real.items()}
        english, tests = joined_panel("english"), {s: real[s][6:10] for s in self.chosen(real)}
        sets = {"real strings": (Panel(DIGITS, templates), tests), "English": (english, {})}
        for speaker in self.chosen(english.templates):
            said = Talker(speaker).strings(range(3, 10), "close", seeded("later", speaker))
            sets["English"][1][speaker] = [(digits, levelled(take)) for digits, take in said]
        print(f"{'Passed':18}" + "".join(f"{name:>16}" for name in sets))
        for habit, parts_of in HABITS.items():
            print(f"{habit:18}", end="")
            for panel, tests in sets.values():
                passed = []
                for speaker, strings in tests.items():
                    for digits, said in strings:
                        rng = seeded(habit, speaker, digits)
                        word = parted(said, 0.25)[0][::-1]  # backwards, to be none of the digits
                        parts = parts_of(said, said, word, rng)
                        take = Take(carried(self.line(habit, LineModel()), rng, *parts))
                        passed.append(self.passes(panel, speaker, take, digits, 0))
                print(f"{share(passed):>16}", end="")
            print(flush=True)

    def recordings(self):
        """How many of the 30,240 prompts one recording answers, at the lenient second try.

        The likely ones are all tried: any five of its last ten digits in their order, and all
        that are one change from its last five or from the five before its last. Then 100 others.
        """
        panel = joined_panel("arabic")
        kinds = ("five digits", 5, "none"), ("all ten", 10, "none"), ("three strings", 15, "none")
        print(f"{'Prompts answered':28}{'mean':>6}{'most':>6}{'of the others':>16}")
        for name, count, habit in *kinds, ("all ten, through a gate", 10, "noise gate"):
            answered, others = [], []
            for speaker in self.chosen(panel.templates):
                rng = seeded(name, speaker)
                said = (drawn(rng, 5) + drawn(rng, 10))[-count:]
                takes = [5 + n // 5 for n in range(count)]
                take = levelled(Talker(speaker).say(said, takes, "close", rng))
                take = Take(carried(self.line(habit, LineModel()), rng, take))
                likely = {*map("".join, combinations(said[-10:], 5))}
                likely |= near(said[-5:]) | near(said[-6:][:5])
                answered.append(sum(self.passes(panel, speaker, take, d, -3) for d in likely))
                rest = {drawn(rng) for _ in range(100)} - likely
                others += [self.passes(panel, speaker, take, d, -3) for d in rest]
            print(f"{name:28}{np.mean(answered):6.1f}{max(answered):6}{share(others):>16}")

    def passes(self, panel, customer, take, digits, least_words):
        answer = self.answer(panel, customer, trial_take(DIGITS, take, digits))
        template, cohort = panel.templates[customer], panel.cohorts[customer]
        match = DIGITS.match_take(template, answer, cohort) if answer else UNUSABLE
        return match.words > least_words and match.score > 0


@cache
def joined_panel(language):
    templates = {}
    for speaker in (name for name in words() if name.startswith(language)):
        rng = seeded("enrol", speaker)
        strings = Talker(speaker).strings(range(3), "close", rng)
        said = [(digits, carried(LineModel(), rng, levelled(take))) for digits, take in strings]
        templates[speaker] = template_from(DIGITS, said)
    return Panel(DIGITS, templates)


def near(digits):
    """With one digit changed, or two that are side by side swapped."""
    changed = {digits[:n] + d + digits[n + 1 :] for n in range(5) for d in "0123456789"}
    swapped = {digits[:n] + digits[n + 1] + digits[n] + digits[n + 2 :] for n in range(4)}
    return {each for each in changed | swapped if len({*each}) == 5}


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=["calls", "strings", "recordings"])
    parser.add_argument("--odd", action="store_true")
    parser.add_argument("--whole", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.odd, args.whole, folder)
        for part in args.parts:
            getattr(bench, part)()
