import math
from itertools import product

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scripts.rigs.needs import need_speech
from scripts.rigs.strings import Setting
from scripts.rigs.voices import audio
from tests.helpers import ENROLMENT_DIGITS
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.engines.aligned.features import BANDS
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, TemplateError
from voiceline.dsp.engines.digits import Digits, String
from voiceline.dsp.engines.digits.features import COLUMNS, DigitsFeatures
from voiceline.dsp.engines.digits.template import unpack
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.speech.viterbi import FAR, SKIP, STAY, cheapest, follow
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.blind import score_lists
from voiceline.ivr.evaluation.panel import Panel, template_from, trial_take
from voiceline.ivr.evaluation.rates import equal_error_rate
from voiceline.ivr.settings import Settings
from voiceline.ivr.simulation.synthetic import digit_speaker

ENGINE = Digits()
ACCEPT = ENGINE.thresholds("standard", 1).accept


def heard(samples, asked):
    return ENGINE.analyse(audio(samples).samples, asked)


def enrolment(speaker):
    return [heard(speaker.say(digits), digits) for digits in ENROLMENT_DIGITS]


@pytest.fixture
def owner():
    """Past the takes that `strings` holds."""
    speaker = digit_speaker("owner")
    speaker.say("".join(ENROLMENT_DIGITS))
    return speaker


@pytest.fixture(scope="module")
def strings():
    return enrolment(digit_speaker("owner"))


@pytest.fixture(scope="module")
def template(strings):
    return ENGINE.load(ENGINE.dump(ENGINE.enrol(strings)), ENGINE.version)


def test_the_owner_passes_and_a_stranger_does_not(template, owner):
    match = ENGINE.match_take(template, heard(owner.say("90417"), "90417"), [])
    assert match.score > ACCEPT
    assert match.words > 0
    stranger = heard(digit_speaker("stranger").say("90417"), "90417")
    assert ENGINE.score(template, [stranger], []) < 0


@pytest.mark.parametrize(
    "said", ["90412", "90147", "9041", "0417", "904172", "390417", "902417", "9041735628", "52836"]
)
def test_the_words_fail_unless_they_are_exactly_those_asked_for(template, owner, said):
    assert ENGINE.match_take(template, heard(owner.say(said), "90417"), []).words < 0


@pytest.mark.parametrize(("gap", "gain"), [(0, 1), (1.5, 1), (0.2, 0.1), (0.2, 3)])
def test_neither_pace_nor_level_matters(template, owner, gap, gain):
    said = np.concatenate([part for d in "62058" for part in (owner.say(d), silence(gap))])
    match = ENGINE.match_take(template, ENGINE.analyse(gain * audio(said).samples, "62058"), [])
    assert match.score > ACCEPT
    assert match.words > 0


def test_an_honest_enrolment_has_no_odd_take(strings):
    assert ENGINE.odd_take(strings) is None


@pytest.mark.parametrize(
    ("role", "said"), [("owner", "81075"), ("owner", "508"), ("stranger", "50817")]
)
def test_a_string_of_other_digits_or_another_voice_is_odd(strings, role, said):
    odd = heard(digit_speaker(role).say(said), "50817")
    assert ENGINE.odd_take([*strings[:2], odd, *strings[3:]]) == 2


def test_a_digit_that_was_never_enrolled_cannot_pass(strings, owner):
    partial = ENGINE.enrol(strings[:1])
    assert ENGINE.match_take(partial, heard(owner.say("38160"), "38160"), []).words > 0
    assert ENGINE.match_take(partial, heard(owner.say("3816"), "38162"), []).words < 0


def test_a_cohort_has_neither_the_same_person_nor_another_language(template, owner):
    other = ENGINE.enrol(enrolment(digit_speaker("stranger")))
    assert ENGINE.kinship(template, other) == pytest.approx(ENGINE.kinship(other, template))
    assert ENGINE.kinship(template, other) is not None
    assert ENGINE.kinship(template, ENGINE.enrol(enrolment(owner))) is None
    renamed = msgspec.structs.replace(
        other, current=other.current[::-1], enrolled=other.enrolled[::-1]
    )
    assert ENGINE.kinship(template, renamed) is None


def test_a_take_scores_less_if_it_is_as_like_the_cohort(template, owner):
    take, other = (
        heard(owner.say("90417"), "90417"),
        ENGINE.enrol(enrolment(digit_speaker("stranger"))),
    )
    unlike, like = ([Neighbour(rival, 0)] * ENGINE.cohort_size for rival in (other, template))
    voices = [ENGINE.score(template, [take], cohort) for cohort in (unlike, like)]
    assert voices[0] > voices[1] + 3


def test_adaptation_moves_only_the_digits_said_and_stays_near_the_enrolment(template):
    take, moved = heard(digit_speaker("stranger").say("90417"), "90417"), template
    scores = [ENGINE.score(template, [take], [])]
    for rounds in 1, 30, 30:
        for _ in range(rounds):
            moved = ENGINE.adapt(moved, take, [])
        scores.append(ENGINE.score(moved, [take], []))
    assert scores[0] < scores[1] < scores[2] == pytest.approx(scores[3], abs=1)
    changed = [d for d in range(10) if moved.current[d] != template.current[d]]
    assert changed == [0, 1, 4, 7, 9]
    assert (unpack(moved.current[9]) >= unpack(template.current[9]) // 3 - 2.0).all()


@pytest.mark.parametrize("samples", [silence(0), silence(2), tone(440, 0.04), tone(440, 2)])
def test_a_recording_without_speech_is_refused(samples):
    with pytest.raises(NoSpeechError):
        ENGINE.analyse(samples)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_that_are_not_numbers_are_refused(owner, value):
    samples = audio(owner.say("90417"), "90417").samples.copy()
    samples[RATE] = value
    with pytest.raises(NoSpeechError), np.errstate(invalid="ignore"):
        ENGINE.analyse(samples)


def take_from(rows):
    return DigitsFeatures(rows, 2 * np.arange(len(rows)), *np.zeros((2, BANDS), np.float32))


takes = arrays(np.uint8, st.tuples(st.integers(1, 80), st.just(COLUMNS))).map(take_from)


@given(
    st.lists(
        st.builds(String, st.text("0123456789", min_size=1, max_size=5), takes),
        min_size=1,
        max_size=3,
    ),
    takes,
)
def test_any_strings_make_a_template_and_any_take_a_finite_score(strings, take):
    template = ENGINE.load(ENGINE.dump(ENGINE.enrol(strings)), ENGINE.version)
    take = String(strings[0].digits, take)
    cohort = [Neighbour(template, ENGINE.kinship(template, template) or 0)]
    match = ENGINE.match_take(template, take, cohort)
    assert math.isfinite(match.score + match.words)
    assert ENGINE.odd_take(strings) in (None, *range(len(strings)))
    ENGINE.load(ENGINE.dump(ENGINE.adapt(template, take, cohort)), ENGINE.version)


@given(
    arrays(np.float32, st.tuples(st.integers(1, 5), st.just(11)), elements=st.integers(0, 9)),
    arrays(np.float32, 11, elements=st.integers(0, 4)),
)
def test_free_digits_cost_the_least_of_every_order(costs, unsaid):
    pauses, words = np.arange(11) % 5 == 0, ([1, 2, 3, 4], [6, 7, 8, 9])
    orders = [order for count in range(6) for order in product(words, repeat=count)]
    chains = [[0, *(state for word in order for state in (*word, 0))] for order in orders]
    least = min(cheapest(costs[:, n].copy(), pauses[n], unsaid[n], 1.0, True) for n in chains)
    assert cheapest(costs, pauses, unsaid, 1.0, False) == pytest.approx(least, abs=1e-3)


@given(arrays(np.float32, st.tuples(st.integers(2, 6), st.just(7)), elements=st.integers(0, 9)))
def test_a_chain_is_followed_by_its_cheapest_path(costs):
    paths = (np.cumsum(moves) for moves in product(range(3), repeat=len(costs)))
    sums = [costs[range(len(path)), path].sum() for path in paths if path[-1] in (5, 6)]
    least, path = follow(costs, np.arange(7) % 3 == 0, 0.0, 0.0, 0.0)
    if sums:
        assert least == min(sums) == costs[range(len(path)), path].sum()
    else:
        assert least >= FAR


@pytest.mark.parametrize(
    ("said", "price"),
    [
        ([0, 1, 2, 3, 4, 0, 0], 0),
        ([1, 2, 2, 3, 4], STAY),
        ([1, 3, 4], SKIP),
        ([1, 4], SKIP + 3),
        ([0, 1, 2, 0], 3 + 4),
    ],
)
def test_a_word_costs_what_was_left_unsaid(said, price):
    costs = np.where(np.arange(6) == np.array(said)[:, None], 0, 99).astype(np.float32)
    pauses, unsaid = np.arange(6) % 5 == 0, np.arange(6, dtype=np.float32)
    assert cheapest(costs, pauses, unsaid, 1.0, True) == pytest.approx(1 + price)


def test_a_damaged_or_later_template_is_refused(template):
    data, torn = ENGINE.dump(template), [word[:-1] for word in template.current]
    torn = msgspec.msgpack.encode({**msgspec.structs.asdict(template), "current": torn})
    for damaged, version in (data[:-9], 1), (b"", 1), (torn, 1), (data, ENGINE.version + 1):
        with pytest.raises(TemplateError):
            ENGINE.load(damaged, version)


def test_blind_lists_with_digits_need_the_voice_and_the_words(tmp_path):
    def listed(name, rows):
        lines = ["customer,file,digits"]
        for n, (speaker, said, asked) in enumerate(rows):
            write_audio(tmp_path / f"{name}{n}.wav", audio(speaker.say(said)).samples)
            lines.append(f"7,{name}{n}.wav,{asked}")
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    owner, stranger = digit_speaker("owner"), digit_speaker("stranger")
    enrol = listed("enrol", [(owner, digits, digits) for digits in ENROLMENT_DIGITS])
    rows = (owner, "09417", "09417"), (owner, "09417", "90417"), (stranger, "09417", "09417")
    answers = score_lists(enrol, listed("trials", rows), Settings())
    assert [(t.digits, t.outcome.decision) for t in answers] == [
        ("09417", "accept"),
        ("90417", "reject"),
        ("09417", "reject"),
    ]
    with pytest.raises(InputError, match=r"line 2: .* 5 digits"):
        score_lists(enrol, listed("lost", [(owner, "09417", "9417")]), Settings())


@pytest.mark.slow
def test_real_voices_are_told_apart():
    """The constants were fitted on these speakers: this guards against slips, and no more."""
    need_speech()
    people = list(Setting("guard").render(2))
    templates = {name: template_from(ENGINE, first) for name, first, _ in people[:30:2]}
    panel, owners, strangers = Panel(ENGINE, templates), [], []
    for name, _, later in people[:30]:
        for digits, samples in later:
            take = trial_take(ENGINE, Take(samples), digits)
            if name in templates:
                owners.append(panel.trial(name, take))
            else:
                strangers += [panel.trial(customer, take) for customer in templates]
    assert equal_error_rate(*([o.score for o in side] for side in (owners, strangers))) < 0.04
    assert np.mean([o.decision == "accept" for o in owners]) > 0.8
    assert np.mean([o.decision == "accept" for o in strangers]) < 0.01
