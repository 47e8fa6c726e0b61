"""False alarms and misses of the two alerts about voices, at 400 and 10,000 customers.

    python -m scripts.bench.voice_alerts [--part test|fit|all]

A phrase is four words of Speech Commands, joined. Whoever has three takes enrols from them on one
random line. Everyone then enrols anew on another, from the one or two takes that they have left.
A real enrolment has five takes, and its digits can only prevent an alarm.

Misses, and the false alarms of `changed_voice`, are counted. Too few pairs of strangers raise
`shared_voice` to count, so an exponential tail is fitted to their highest scores. That becomes a
rate for each enrolment by taking the other customers as independent. An owner falls off the
shortlist if the share of strangers with a nearer sketch would fill it.
"""

import argparse
import math

import numpy as np

from scripts.bench.sets import PHRASE, joined_takes
from scripts.bench.tables import row, table
from scripts.rigs.corpora import listed_corpus
from voiceline.dsp.audio import silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.dsp.takes.take import Take
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.likeness import OTHER_VOICE, likeness, likeness_above, same_voice
from voiceline.ivr.verification.shortlist import LENGTH

SIZES = 400, 10_000
ENROLMENT, TAIL = 3, 30


def phrases(part):
    """Each speaker's takes."""
    return joined_takes(listed_corpus("words", "words", part), PHRASE).items()


def call(engine, takes, rng):
    line, pause = LineModel.random(rng), silence(0.3)
    heard = (line.carry(np.r_[pause, take, pause], rng, normalise=True) for take in takes)
    return [engine.analyse_take(Take(samples)) for samples in heard]


def share(hits):
    return f"{np.mean(hits):.1%} ({np.sum(hits)} of {len(hits):,})"


def beyond(scores, least):
    """The share of pairs that score at least this, by the fitted tail."""
    *top, edge = np.sort(scores)[::-1][: TAIL + 1]
    return min(1, TAIL / len(scores) * math.exp((edge - least) / np.mean(top - edge)))


def nearer(engine, templates, own, takes):
    """The share of the templates whose sketch is nearer to a new enrolment's than its owner's."""
    new = engine.sketch(engine.enrol(takes))
    theirs = np.array([engine.sketch(template) @ new for template in templates.values()])
    return np.mean(theirs > engine.sketch(own) @ new)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--part", choices=("test", "fit", "all"), default="test")
    options = parser.parse_args()
    engine, rng = engine_named(Settings().engine), np.random.default_rng(0)
    templates, anew, returning = {}, {}, []
    for speaker, takes in phrases(options.part):
        if len(takes) >= ENROLMENT:
            templates[speaker] = engine.enrol(call(engine, takes[:ENROLMENT], rng))
        anew[speaker] = call(engine, takes[ENROLMENT:] or takes[:2], rng)
        returning += [speaker] * (len(takes) > ENROLMENT)
    own = [(templates[speaker], anew[speaker]) for speaker in returning]
    pairs = [(templates[a], anew[b]) for a in templates for b in anew if a != b]
    strangers = np.array([likeness(engine, *pair) for pair in pairs])
    print(f"{engine.name}, part {options.part}: {len(anew)} speakers, {len(templates)} enrolled")

    table("changed_voice, the same at any size", "Counted")
    row("False alarms", share([likeness(engine, *pair) < OTHER_VOICE for pair in own]))
    row("Misses", share(strangers >= OTHER_VOICE))

    limits = [same_voice(size) for size in SIZES]
    table("shared_voice", " | ".join(f"{size:,} customers" for size in SIZES))
    row("Threshold", *limits)
    counted = [np.sum(strangers >= least) for least in limits]
    row("Pairs of strangers that alarm, counted", *(f"{n} of {len(pairs):,}" for n in counted))
    tails = [beyond(strangers, least) for least in limits]
    row("The same, by the fitted tail", *(tail * len(pairs) for tail in tails))
    rates = (1 - (1 - tail) ** (size - 1) for tail, size in zip(tails, SIZES, strict=True))
    row("False alarms for each enrolment, extrapolated", *(f"{rate:.1%}" for rate in rates))
    missed = [[likeness_above(engine, *pair, least) < least for pair in own] for least in limits]
    row("Misses if all were compared, counted", *map(share, missed))
    ahead = np.array([nearer(engine, templates, *pair) for pair in own])
    fallen = [ahead * size >= LENGTH for size in SIZES]
    row("Misses with the shortlist", *map(share, np.logical_or(missed, fallen)))


if __name__ == "__main__":
    main()
