"""The benchmarks must score as the engines do."""

from scripts.bench.trials import SHIPPED, Installation, LeftOut, judge
from scripts.rigs.voices import audio, synthetic


def test_the_accuracy_benchmark_scores_as_the_engine_does():
    takes = [SHIPPED.analyse(audio(take).samples) for take in synthetic("owner")[:7]]
    installation = Installation({"a": takes[:5]}, {("a", "a", "genuine"): takes[5:]})
    expected = [SHIPPED.score(installation.templates["a"], [take], ()) for take in takes[5:]]
    assert judge(LeftOut(), [installation]).first.tolist() == expected
