"""Fit every constant of the engines `aligned` and `digits`.

    python -m scripts.fit [FOLDER...] [--out FOLDER]        # about 15 minutes, and 5 GB

Each FOLDER is Speech Commands or CREMA-D, as published. With none, the corpora of ../shared are
used. The networks are fitted once without each corpus, to see how they do on one that is new, and
those results set the calibration. --out keeps every fit, for the benchmarks' --left-out.
"""

import argparse
from pathlib import Path

import msgspec

from scripts.fit import aligned, digits
from scripts.fit.groups import FEWEST, saying_every_digit
from scripts.rigs.corpora import read_corpora
from voiceline.dsp.engines.aligned.model import FITTED as PHRASE
from voiceline.dsp.engines.digits.model import FITTED as DIGITS


def save(model, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(model) + b"\n")
    print(f"wrote {path}")


def main(arguments=None):
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--trial", action="store_true", help="a quick fit, only for --out")
    given = parser.parse_args(arguments)
    if given.trial and not given.out:
        parser.error("--trial needs --out")
    corpora, effort = read_corpora(given.folders), 0.03 if given.trial else 1
    talkers = (len(saying_every_digit(corpus)) for corpus in corpora if corpus.kind == "digits")
    if len({corpus.name for corpus in corpora}) < 2:
        raise SystemExit("a fit needs two corpora: name both Speech Commands and CREMA-D")
    if (most := max(talkers, default=0)) < FEWEST:
        raise SystemExit(f"a fit needs {FEWEST} people who say each digit four times, not {most}")
    phrases = aligned.fit(corpora, effort)
    strings = digits.fit(corpora, {name: model.encoder for name, model in phrases.items()}, effort)
    for engine, models, shipped in ("aligned", phrases, PHRASE), ("digits", strings, DIGITS):
        if not given.trial:
            save(models[None], shipped)
        for name, model in models.items() if given.out else ():
            save(model, given.out / (name or "none") / f"{engine}.json")


if __name__ == "__main__":
    main()
