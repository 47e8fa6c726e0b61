import pytest

from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Match
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.decision import Tries, decide_alone, decide_voice
from voiceline.ivr.verification.thresholds import in_force

ALIGNED, FURUI, DIGITS = (
    in_force(engine_named(name), Settings()) for name in ("aligned", "furui", "digits")
)

RIGHT, NEARLY, WRONG = 1, -1, -5


@pytest.mark.parametrize(
    ("phrase", "both", "digits", "accepted"),
    [
        pytest.param([9], None, [(8, RIGHT)], True, id="both good"),
        pytest.param([30], None, [(-0.5, RIGHT)], False, id="phrase cannot carry"),
        pytest.param([0], None, [(30, RIGHT)], False, id="digits cannot carry"),
        pytest.param([30], None, [(30, WRONG)], False, id="a recording"),
        pytest.param([3], None, [(3, RIGHT)], False, id="doubt asks again"),
        pytest.param([3, 3], 3, [(3, RIGHT), (3, RIGHT)], True, id="twice is enough"),
        pytest.param([9, 9], 9, [(-9, WRONG), (5, RIGHT)], True, id="a slip is forgiven"),
        pytest.param([-20, 9], -6, [(8, RIGHT), (8, RIGHT)], True, id="so is a spoilt phrase"),
        pytest.param([9, 9], 9, [(30, WRONG), (-1, RIGHT)], False, id="a recording lends nothing"),
        pytest.param([9], None, [(8, NEARLY)], False, id="unclear digits ask again"),
        pytest.param([9, 9], 9, [(8, NEARLY), (8, NEARLY)], True, id="and then will do"),
        pytest.param([9, 9], 9, [(30, RIGHT), (30, WRONG)], False, id="the last words count"),
    ],
)
def test_a_whole_claim(phrase, both, digits, accepted):
    outcome = decide_voice(
        Tries(ALIGNED, [*map(Match, phrase)], both),
        Tries(DIGITS, [Match(*said) for said in digits]),
    )
    assert (outcome.decision == "accept") == accepted
    assert outcome.adapt == (accepted and len(digits) == 1)


@pytest.mark.parametrize(
    ("digits", "reason"),
    [((3, RIGHT), "match"), ((2, RIGHT), "mismatch"), ((30, WRONG), "wrong_digits")],
)
def test_where_scores_cannot_be_added_the_digits_must_pass_alone(digits, reason):
    outcome = decide_voice(Tries(FURUI, [Match(30)]), Tries(DIGITS, [Match(*digits)]))
    assert (outcome.reason, outcome.adapt) == (reason, False)


@pytest.mark.parametrize(
    ("match", "takes", "decision"),
    [
        (Match(3, RIGHT), 1, "accept"),
        (Match(0, RIGHT), 1, "defer"),
        (Match(0, RIGHT), 2, "reject"),
        (Match(30, NEARLY), 2, "reject"),
        (Match(30, float("nan")), 1, "reject"),
        (Match(float("nan")), 1, "reject"),
    ],
)
def test_one_factor_alone(match, takes, decision):
    assert decide_alone(DIGITS, match, takes).decision == decision
