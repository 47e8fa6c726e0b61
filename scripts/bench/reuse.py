"""Measures the reuse check: what it catches, how often it flags an honest take, and its speed.

    python -m scripts.bench.reuse [--even] [plain] [edits] [honest] [digits] [leak] [speed]

The check was tuned on the even-numbered speakers, so it is measured on the odd ones unless told
otherwise. Lines and rooms are simulated. It needs ../shared, SoX and FFmpeg.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from itertools import chain, combinations

import numpy as np

from scripts.rigs import conditions, voices
from scripts.rigs.conditions import PHRASES, SPEECH, Call, faster, shortened, spoken
from scripts.rigs.edits import EDITS, FFMPEG, SOX, through
from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.files import read_audio
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.dsp.speech.frames import framed
from voiceline.dsp.takes import reuse
from voiceline.dsp.takes.reuse import fingerprint, is_edited, is_reused, search, speckle
from voiceline.dsp.takes.take import Take

FULL = 145
"""Fingerprints in a full history."""

REPEATED = "arabic/s07"
"""The corpus has one recording of a word in two of this speaker's takes, five times over."""

CODECS = {
    "AMR, 4.75 kbit/s": f"sox {SOX} -t amr-nb -C 0 - | sox -t amr-nb - {SOX}",
    "G.723.1": f"ffmpeg {FFMPEG} -i - -f g723_1 - | ffmpeg -f g723_1 -i - {FFMPEG} -",
    "Opus, 8 kbit/s": f"ffmpeg {FFMPEG} -i - -b:a 8k -f opus - | ffmpeg -i - {FFMPEG} -",
    "Codec 2": f"ffmpeg {FFMPEG} -i - -mode 3200 -f codec2 - | ffmpeg -i - {FFMPEG} -",
}

rng = np.random.default_rng(0)


def good(take):
    return Call(LineModel()).carry(take, rng)


def field(take):
    return conditions.field(rng).carry(take, rng)


def first_format(heard):
    return b"\1" + heard[1:769]


def chosen(speakers, parity):
    """Of a mapping from names such as "arabic/s01", the values of the odd or the even."""
    return [own for name, own in speakers.items() if int(name[-2:]) % 2 == parity]


def phrases(parity, speech=spoken, names=(*PHRASES, "calls")):
    """Each list holds one speaker's takes of one phrase."""
    sets = ({who: own for who, own in speech(name).items() if who != REPEATED} for name in names)
    return [own for speakers in sets for own in chosen(speakers, parity) if len(own) > 1]


def percent(outcomes):
    return f"{100 * np.mean(list(outcomes)):.1f}%"


def with_losses(take):
    """One packet in twenty is lost, and once the jitter buffer skips one."""
    packets = take[: len(take) // FRAME * FRAME].reshape(-1, FRAME)
    packets = packets * (rng.random((len(packets), 1)) > 0.05)
    return np.delete(packets, rng.integers(len(packets)), axis=0).ravel()


def plain(parity):
    """The thief has their own recording of the take, so no noise is common to the two."""
    takes = list(chain(*phrases(parity)))[::6]
    pairs = [(take, [fingerprint(field(take))]) for take in takes]
    replays = {
        "another line": field,
        "a loudspeaker in a room": lambda take: conditions.room(rng).carry(
            np.tanh(1.2 * take / abs(take).max()), rng
        ),
        "a clock 0.8% out": lambda take: field(faster(take, rng.choice([0.992, 1.008]))),
        "lost and skipped packets": lambda take: field(with_losses(take)),
    }
    for name, command in CODECS.items():
        replays[name] = lambda take, command=command: field(through(command, take))
    for name, play in replays.items():
        heard = [(play(take), old) for take, old in pairs[:: 4 if name in CODECS else 1]]
        quick = np.array([is_reused(fingerprint(take), old) for take, old in heard])
        either = quick | [is_edited(*pair) for pair in heard]
        print(f"  {name} ({len(heard)}): quick {percent(quick)}, both {percent(either)}")


def edits(parity):
    """The history is the speaker's takes, filled up with other people's."""
    speakers, lines = phrases(parity), (good, field)
    trials = [(k, n) for k, own in enumerate(speakers) for n in range(0, len(own), 7)]
    prints = {
        line: [[fingerprint(line(take)) for take in own] for own in speakers] for line in lines
    }
    print(f"  {len(trials)} takes; caught on good lines, field lines, and the same in format 1")
    for name, edit in EDITS.items():
        caught = defaultdict(list)
        for k, n in trials:
            edited = edit(speakers[k][n], speakers[k][n - 1], rng)
            for line in lines:
                heard, own = line(edited), prints[line][k]
                history = list(chain(own, *prints[line][:k], *prints[line][k + 1 :]))[:FULL]
                for old, earlier in enumerate([history, list(map(first_format, own))]):
                    found = is_reused(fingerprint(heard), earlier) or is_edited(heard, earlier)
                    caught[old, line is field].append(found)
        print(f"  {name}:", *(percent(caught[key]) for key in sorted(caught)), flush=True)


def full_history_rate(scores, threshold):
    """The share of takes that some one of `FULL` earlier takes would flag, in %.

    There are too few pairs to count that, so the top 1% of their scores is extended as an
    exponential tail.
    """
    top = np.sort(scores)[-(len(scores) // 100) :]
    tail = np.exp((top[0] - threshold) / np.mean(top[1:] - top[0]))
    return 100 * FULL * tail * len(top) / len(scores)


def report_honest(name, speakers):
    scores = []
    for own in speakers:
        heard = [(take, fingerprint(take)) for take in own]
        for (_, old), (take, new) in combinations(heard, 2):
            first = reuse.Heard(Take(take)).old_resemblance([first_format(old)])
            scores.append(
                [reuse.Heard(Take(take)).overlap([old]), reuse.resemblance(new, [old]), first]
            )
    print(f"  {name}, {len(scores)} pairs")
    limits = {"thorough": search.THRESHOLD} | dict.fromkeys(
        ["quick", "format 1"], speckle.THRESHOLD
    )
    for (check, limit), each in zip(limits.items(), np.transpose(scores), strict=True):
        found = f"{sum(each >= limit)} flagged, highest {each.max():.1f} of {limit}"
        if len(each) >= 2000:
            found += f"; a full history {full_history_rate(each, limit):.3f}%"
        print(f"    {check}: {found}", flush=True)


def honest(parity):
    def over(call, speakers):
        """Each speaker keeps to one line or room, which makes their takes most alike."""
        calls = [call(rng) for _ in speakers]
        return [[c.carry(t, rng) for t in own] for c, own in zip(calls, speakers, strict=True)]

    def same_noise(take):
        hum = np.sin(np.outer(np.arange(len(take) + RATE), [50, 450, 1000]) * 2 * np.pi / RATE)
        line = LineModel(snr_db=15).carry(
            np.pad(take, RATE // 2), np.random.default_rng(0), normalise=True
        )
        return np.pad(line + 0.005 * hum.sum(axis=1, dtype=np.float32), RATE)

    speakers = phrases(parity)
    report_honest("as recorded", speakers)
    report_honest("a good line", over(conditions.quiet, speakers))
    report_honest("a field line", over(conditions.field, speakers))
    report_honest("a room", over(conditions.room, speakers))
    report_honest("the same noise and hum", [list(map(same_noise, own)) for own in speakers])
    report_honest("one second", over(conditions.quiet, phrases(parity, shortened, PHRASES)))
    report_honest(
        "real calls, all callers", phrases(0, names=["calls"]) + phrases(1, names=["calls"])
    )
    report_honest("the demo's synthetic voice", [voices.synthetic("owner")])


def by_speaker(pattern):
    takes = defaultdict(list)
    for path in sorted((SPEECH.parent / "digits").glob(pattern)):
        takes[path.stem[:3]].append(read_audio(path).at())
    return takes


def digits(parity):
    """Each speaker's hundred recordings of single digits make twenty earlier strings."""

    def string(words):
        return np.concatenate([np.pad(word, (0, rng.integers(RATE // 5))) for word in words])

    def forged(words, retime):
        picks = zip(rng.permutation(10)[:5], rng.permutation(10)[:5], strict=True)
        return retime(string(words[10 * digit + take] for digit, take in picks))

    speakers = chosen(by_speaker("words/*/*"), parity)
    halves = [(take, half) for take in range(10) for half in rng.permutation(10).reshape(2, 5)]
    said = [[string(own[10 * d + take] for d in half) for take, half in halves] for own in speakers]
    for line in good, field:
        prints = [[fingerprint(line(take)) for take in own] for own in said]
        for name in None, "sox tempo", "sox pitch":
            retime = (lambda take, name=name: EDITS[name](take, None, rng)) if name else np.copy
            caught = [
                is_edited(line(forged(words, retime)), list(chain(own, *prints))[:FULL])
                for words, own in zip(speakers, prints, strict=True)
                for _ in range(10)
            ]
            print(
                f"  joined, {name or 'no effect'}, {line.__name__} lines ({len(caught)}):", end=""
            )
            print("", percent(caught), "caught", flush=True)
    report_honest("honest, from single digits", [list(map(good, own)) for own in said])
    report_honest("honest, real strings", by_speaker("strings/*").values())


def leak(parity):
    """How much of the spectrogram that carries the words a linear model recovers from the grain."""

    def examples(speakers):
        bits, spectra = [], []
        for take in chain(*speakers):
            words = np.frombuffer(fingerprint(take)[769:], np.uint8)
            frames = framed(take, 2 * FRAME, FRAME) * np.hanning(2 * FRAME)
            if 0 <= len(frames) - len(words) // 8 <= 1:  # no pause was left out, so they line up
                power = abs(np.fft.rfft(frames)[: len(words) // 8, 10:138]) ** 2
                bands = np.log(power.reshape(-1, 16, 8).sum(axis=2) + 1e-6 * power.max())
                around = framed(np.unpackbits(words) - np.float32(0.5), 9 * 64, 64)
                bits.append(around)
                spectra.append((bands - bands.mean(axis=0))[4:-4])
        spectra = np.concatenate(spectra)
        level = spectra.mean(axis=1, keepdims=True)
        return np.concatenate(bits), np.c_[level, spectra - level]

    model = np.linalg.lstsq(*examples(phrases(1 - parity, names=PHRASES)))[0]
    bits, truth = examples(phrases(parity, names=PHRASES))
    left, total = np.var(truth - bits @ model, axis=0), np.var(truth, axis=0)
    level, shape = 1 - left[0] / total[0], 1 - left[1:].sum() / total[1:].sum()
    print(f"  of {len(bits)} frames' variance: {level:.0%} in loudness, {shape:.0%} in shape")


def speed(parity):
    def milliseconds(work):
        times = []
        for _ in range(51):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return f"{1000 * np.median(times):.2f} ms"

    takes = sorted(chain(*phrases(parity)), key=lambda take: abs(len(take) - 2 * RATE))
    for name, joined in {"2 s of speech": 1, "4 s": 2, "90 s": 45}.items():
        take, *others = (good(np.concatenate(takes[n : n + joined])) for n in range(FULL + 1))
        heard, earlier = fingerprint(take), list(map(fingerprint, others))
        print(
            f"  {name}: fingerprint of {len(heard)} bytes,",
            milliseconds(partial(fingerprint, take)),
        )
        for count in 5, FULL:
            old = list(map(first_format, earlier[:count]))
            print(
                f"    {count} earlier:",
                f"quick {milliseconds(partial(is_reused, heard, earlier[:count]))},",
                f"thorough {milliseconds(partial(is_edited, take, earlier[:count]))},",
                f"format 1 {milliseconds(partial(is_edited, take, old))}",
            )


def main():
    parts = {part.__name__: part for part in (plain, edits, honest, digits, leak, speed)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--even", action="store_true")
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    for name in args.parts:
        print(name)
        rng.bit_generator.state = np.random.PCG64(0).state  # each part repeats by itself
        parts[name](0 if args.even else 1)


if __name__ == "__main__":
    main()
