"""The alerts about an enrolment's voice, with the demo's synthetic voices."""

import pytest

from scripts.rigs.voices import Person, audio, synthetic
from tests.helpers import enrol_with_digits, on_both_databases, phone
from voiceline import Audio, Customers
from voiceline.dsp.engines.aligned import Aligned
from voiceline.ivr.alerts import recent_alerts
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.ivr.verification import shortlist
from voiceline.ivr.verification.likeness import same_voice

pytestmark = pytest.mark.settings(challenge=False, pin=False)


def takes(role):
    """Three that the fixture has not enrolled. The stranger is the owner, played much faster."""
    rate = {"owner": 8000, "stranger": 10400}[role]
    return [audio(Audio(take, rate).at()) for take in synthetic("owner")[5:]]


def raised(home):
    return [(each.alert, each.customer, each.other_customer) for each in recent_alerts(home)]


def test_an_enrolment_alerts_only_if_it_replaces_another_voice(verifier, home):
    verifier.enrol("007", takes("owner"), replace=True)
    assert raised(home) == []
    verifier.enrol("007", takes("stranger"), replace=True)
    assert raised(home) == [("changed_voice", "007", None)]


def test_a_new_phrase_is_not_taken_for_a_new_voice(verifier, home):
    home.settings = changed(home.settings, phrase="Other words")
    verifier.enrol("007", takes("stranger"), replace=True)
    assert raised(home) == []


@on_both_databases
def test_one_voice_under_two_ids_alerts_and_names_neither_once_deleted(verifier, home):
    verifier.enrol("8", takes("stranger"))
    assert raised(home) == []
    verifier.enrol("9", takes("owner"))
    assert raised(home) == [("shared_voice", "9", "007")]
    for id in "007", "9":
        Customers(home).delete(id)
    assert raised(home) == [("shared_voice", None, None)]


@on_both_databases
@pytest.mark.parametrize("sketches", [True, False])
def test_a_shared_voice_is_found_among_more_than_a_shortlist(verifier, home, monkeypatch, sketches):
    monkeypatch.setattr(shortlist, "LENGTH", 1)
    if not sketches:
        monkeypatch.delattr(Aligned, "sketch")
    for id, rate in ("1", 10400), ("2", 6600), ("3", 12400):
        verifier.enrol(id, [audio(Audio(take, rate).at()) for take in synthetic("owner")[5:]])
    verifier.enrol("9", takes("owner"))
    assert raised(home) == [("shared_voice", "9", "007")]


def test_the_shortlist_follows_an_id_that_is_enrolled_again(verifier, home, clock, monkeypatch):
    monkeypatch.setattr(shortlist, "LENGTH", 1)
    for id, rate in ("1", 6600), ("2", 12400), ("1", 10400):
        faster = [audio(Audio(take, rate).at()) for take in synthetic("owner")[:3]]
        verifier.enrol(id, faster, replace=True)
        clock.advance(minutes=1)
    verifier.enrol("9", takes("stranger"))
    assert raised(home)[0] == ("shared_voice", "9", "1")


def test_a_caller_who_takes_over_a_colleagues_id_raises_both(verifier, home):
    verifier.enrol("8", takes("stranger"))
    code = Customers(home).new_code("8").digits
    verdict = phone(Service(home), "*8#", f"{code}#", "1", *synthetic("owner")[3:])
    assert verdict.decision == "enrolled"
    assert raised(home) == [("shared_voice", "8", "007"), ("changed_voice", "8", None)]
    assert {each.call for each in recent_alerts(home)} == {verdict.call}


@pytest.mark.settings(challenge=True)
def test_digits_clear_a_phrase_that_sounds_alike_or_unlike(home):
    enrol_with_digits(home, "1", Person.synthetic("owner"))
    enrol_with_digits(home, "2", Person.synthetic("stranger"))
    faster = [Audio(take, 10400).at() for take in synthetic("owner")[5:]]
    enrol_with_digits(home, "1", Person.synthetic("owner"), faster, replace=True)
    assert raised(home) == []


@pytest.mark.settings(voice_alerts=False)
def test_they_can_be_turned_off(verifier, home):
    verifier.enrol("9", takes("owner"))
    verifier.enrol("007", takes("stranger"), replace=True)
    assert raised(home) == []


def test_a_larger_service_asks_for_more_evidence():
    assert same_voice(2) == same_voice(400) < same_voice(10_000)
