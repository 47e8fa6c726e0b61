"""How well `explain` tells the wrong words from the wrong voice: python -m scripts.bench.words

Its two limits were chosen on the first 20 speakers of each corpus, so those are left out here.
"""

from collections import Counter, defaultdict
from itertools import product

from scripts.bench.tables import row, table
from scripts.rigs.needs import need_speech
from scripts.rigs.voices import audio
from voiceline.dsp.engines import engine_named
from voiceline.dsp.files import read_audio

ENGINE = engine_named("aligned")
CHOSEN_ON, SPEAKERS = 20, 12
CASES = {
    (False, True): "A stranger says the phrase",
    (True, False): "The owner says another",
    (False, False): "A stranger says another",
}


def heard(path):
    samples = read_audio(path).at()
    return audio(samples * (0.05 / samples.std())).samples


def trials(corpus):
    """Whether the speaker and the phrase are the customer's, and the words that were found."""
    takes = defaultdict(list)
    for path in sorted(corpus.glob("*/*")):
        takes[path.name.partition("-")[0], path.parent.name].append(path)
    speakers = sorted({speaker for speaker, _ in takes})[CHOSEN_ON:][:SPEAKERS]
    takes = {who: [*map(heard, paths[:6])] for who, paths in takes.items() if who[0] in speakers}
    templates = {who: ENGINE.enrol([*map(ENGINE.analyse, own[:5])]) for who, own in takes.items()}
    for customer, caller in product(takes, takes):
        account = ENGINE.explain(templates[customer], takes[caller][-1], [])
        yield (customer[0] == caller[0], customer[1] == caller[1]), account.words


if __name__ == "__main__":
    for corpus in sorted(path for path in (need_speech() / "phrases").iterdir() if path.is_dir()):
        found = Counter(trials(corpus))
        table(corpus.name, "Trials | The phrase | Other words or a part | Cannot tell")
        for case, name in CASES.items():
            right, other, part, unsure = (found[case, w] for w in ("right", "other", "part", None))
            if total := right + other + part + unsure:
                row(name, str(total), *(f"{n / total:.0%}" for n in (right, other + part, unsure)))
