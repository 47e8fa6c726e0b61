import asyncio

import numpy as np
import pytest
from sqlalchemy import text

from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, phone
from voiceline import Customers, Home, Settings, Verifier
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Thresholds
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.keypad import Keypad
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.table import State
from voiceline.ivr.settings import changed
from voiceline.store import calls

pytestmark = pytest.mark.settings(challenge=False, pin=False)  # test_digit_calls.py has the default


@pytest.fixture
def service(verifier, home):
    return Service(home)


@pytest.fixture
def always_doubtful(monkeypatch):
    """Defers every first take, and leaves the decision on two takes as it is."""
    engine = type(engine_named("aligned"))
    usual = engine.thresholds

    def thresholds(self, strictness, takes):
        return Thresholds(-np.inf, 1e9, 1e9) if takes == 1 else usual(self, strictness, takes)

    monkeypatch.setattr(engine, "thresholds", thresholds)


def owner():
    return synthetic("owner")


def said(verdict):
    return verdict.decision, verdict.reason


def heard(service, *moves):
    """All that the service plays in a call."""
    line = Loopback(Caller(moves, LineModel()))
    asyncio.run(service.answer(line))
    return line.sides[:, 1]


def test_a_customer_enrols_by_telephone_and_the_code_then_lapses(service, home):
    moves = "*", "42#", Customers(home).add("42").digits + "#", "1", *owner()[:5]
    assert phone(service, *moves).decision == "enrolled"
    assert Customers(home).show("42").consent == "key press"
    assert phone(service, "42#", owner()[5]).accepted
    assert said(phone(service, *moves[:3], None)) == ("incomplete", "wrong_code")


def test_every_key_of_an_enrolment_may_be_typed_ahead(service, home):
    keys = f"*42#{Customers(home).add('42').digits}#1"
    assert phone(service, keys, *owner()[:5]).decision == "enrolled"


def test_a_strangers_take_is_dropped_from_an_enrolment(service, home):
    keys, stranger = f"*42#{Customers(home).add('42').digits}#1", synthetic("stranger")
    verdict = phone(service, keys, *owner()[:2], stranger[0], *owner()[2:5])
    assert (verdict.decision, verdict.takes) == ("enrolled", 6)
    assert not phone(service, "42#", stranger[1]).accepted


def test_an_expired_code_enrols_nobody(service, home, clock):
    code = Customers(home).add("42").digits
    clock.advance(hours=25)
    assert phone(service, f"*42#{code}#1", *owner()[:5]).decision == "incomplete"
    assert Customers(home).show("42").enrolled_at is None


def test_guessing_codes_locks_the_id(service, home):
    code = Customers(home).add("42").digits
    for reason in "wrong_code", "locked":
        assert phone(service, "*42#", "1#", "2#", "3#").reason == reason
    assert phone(service, f"*42#{code}#", None).reason == "locked"


def test_hanging_up_in_an_enrolment_leaves_it_incomplete_and_the_code_good(service, home):
    keys = f"*42#{Customers(home).add('42').digits}#1"
    assert service.verifier.verify("42", audio(owner()[5])).reason == "not_enrolled"
    assert said(phone(service, keys, owner()[0], None)) == ("incomplete", "hung_up")
    assert service.verifier.verify("42", audio(owner()[5])).reason == "enrolment_incomplete"
    assert phone(service, keys, *owner()[:5]).decision == "enrolled"


def test_a_pause_ends_the_id(service):
    assert phone(service, "007", owner()[5]).accepted


def test_a_caller_who_says_nothing_is_let_go(service):
    assert said(phone(service)) == ("incomplete", "gave_up")
    verdict = phone(service, "007#")
    assert (*said(verdict), verdict.takes) == ("retry", "silent", 3)


def test_unknown_unenrolled_and_locked_ids_sound_exactly_like_a_mismatch(service, home):
    Customers(home).add("008")
    stranger = synthetic("stranger")[0]
    mismatch, *_ = [heard(service, "007#", stranger) for _ in range(5)]
    for keys in "007#", "008#", "009#":
        assert np.array_equal(heard(service, keys, stranger), mismatch)
    with home.store.reading() as tx:
        reasons = [verdict.reason for verdict in calls.search(tx, limit=4)]
    assert reasons == ["unknown_customer", "not_enrolled", "locked", "mismatch"]


@pytest.mark.usefixtures("always_doubtful")
def test_a_deferred_take_is_judged_with_the_next_and_counts_once(service, home):
    verdict = phone(service, "007#", *synthetic("stranger"))
    assert (*said(verdict), verdict.takes) == ("reject", "mismatch", 2)
    assert Customers(home).show("007").failures == 1
    assert phone(service, "007#", *owner()[5:7]).accepted
    assert said(phone(service, "007#", owner()[7], owner()[7])) == ("reject", "reused")


@pytest.mark.usefixtures("always_doubtful")
def test_hanging_up_after_a_take_that_was_not_accepted_is_a_failure(service, home):
    assert phone(service, "007#", None).decision == "incomplete"
    assert phone(service, "007#", owner()[5], None).decision == "defer"
    assert phone(service, "007#", (30 * owner()[6]).clip(-1, 1), None).decision == "retry"
    assert Customers(home).show("007").failures == 2


@pytest.mark.usefixtures("always_doubtful")
def test_silence_after_a_deferral_leaves_it_standing(service):
    assert said(phone(service, "007#", owner()[5])) == ("defer", "doubtful")


def test_a_second_take_cannot_rescue_a_first_that_was_rejected(service, home):
    verdict = phone(service, "007#", synthetic("stranger")[0], owner()[5])
    assert (*said(verdict), verdict.takes) == ("reject", "mismatch", 2)
    assert Customers(home).show("007").failures == 1


def test_a_call_is_ended_after_six_minutes_of_audio(service):
    class NeverDonePlaying(Loopback):
        def play(self, samples, caption):
            pass

    line = NeverDonePlaying(Caller([]))
    assert said(asyncio.run(service.answer(line))) == ("incomplete", "too_long")
    assert len(line.sides) / RATE == pytest.approx(6 * 60, abs=0.2)


@pytest.mark.parametrize("state", [State.ID, State.PHRASE, State.JUDGING_PHRASE])
@pytest.mark.parametrize("take", ["owner", "stranger"])
def test_someone_deleted_during_their_call_is_not_named_in_the_log(service, home, state, take):
    def delete(call):
        if call.dialogue.state is state and Customers(home).search():
            Customers(home).delete("007")

    home.settings = changed(home.settings, record_calls=True)
    service.watchers.append(delete)
    line = Loopback(Caller(["007#", synthetic(take)[-1], None], LineModel()))
    line.caller_id = "+44 1632 960123"
    verdict = asyncio.run(service.answer(line))
    assert (verdict.accepted, verdict.customer, verdict.caller_id) == (False, None, None)
    of_the_deletion = "audit", "erasures"
    rows = {name: rows for name, rows in dump(home).items() if name not in of_the_deletion}
    assert "'007'" not in repr(rows)
    assert "960123" not in repr(rows)


def test_while_customers_have_different_phrases_all_are_asked_for_their_own(home):
    def asked(*moves):
        service, captions = Service(home), []
        service.watchers.append(lambda call: captions.append(call.caption))
        phone(service, *moves, None)
        return " ".join(captions)

    with Home(home.path, Settings(phrase="Open sesame")) as earlier:
        Verifier(earlier).enrol("1", [audio(take) for take in owner()[:3]])
    assert Customers(home).show("1").phrase == "Open sesame"
    for keys in "1#", "2#":
        assert "Say your pass phrase" in asked(keys)
        assert "away" not in asked(keys)
    code = Customers(home).new_code("1").digits
    assert "We were away a year ago" in asked(f"*1#{code}#1", *owner()[:5])
    assert "We were away a year ago" in asked("1#")


def test_a_damaged_template_is_announced_as_a_fault(service, home):
    with home.store.writing() as tx:
        tx.sql.execute(text("UPDATE voiceprints SET sealed = x'00'"))
    captions = []
    service.watchers.append(lambda call: captions.append(call.caption))
    assert said(phone(service, "007#", owner()[5])) == ("incomplete", "fault")
    assert "has a fault" in captions[-1]


def keys_from(*reports):
    """Each report is audio, or a key that comes as an event."""
    keypad = Keypad()
    for report in reports:
        if isinstance(report, str):
            keypad.report(report)
        else:
            for start in range(0, len(report), FRAME):
                keypad.hear(report[start : start + FRAME])
    return keypad.waiting


def test_a_press_that_comes_as_both_tone_and_event_is_one_key():
    five, held = key_tones("5"), key_tones("5", on=2)
    assert keys_from("5", five, "5", five) == "55"
    assert keys_from(five, "5", held, "5") == "55"
    assert keys_from("5", "5", five, five) == "55"


def test_presses_that_come_one_way_each_all_count():
    assert keys_from("5", "5", silence(1), key_tones("55")) == "5555"
