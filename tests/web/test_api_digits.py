"""Digits and PINs over the HTTP API, in a real voice."""

import logging
import re

import pytest

from scripts.rigs.voices import CLEAR_SPEAKER, ENROLMENT_DIGITS, PIN, Person
from tests.helpers import dump
from tests.web.website import wav
from voiceline.dsp.audio import silence
from voiceline.ivr.web.limits import MAX_FORM

CUSTOMER = "/api/customers/007"


@pytest.fixture
def owner():
    return Person.real(CLEAR_SPEAKER)


def recordings(person):
    takes = [("takes", (f"{n}.wav", wav(person.say()))) for n in range(5)]
    return takes + [("digits", (f"{said}.wav", wav(person.say(said)))) for said in ENROLMENT_DIGITS]


def enrol(api, files, **fields):
    return api.post(f"{CUSTOMER}/enrol", files=files, data={"said": ENROLMENT_DIGITS} | fields)


def answers(api, say):
    """The uploads for a new challenge."""
    digits = api.post(f"{CUSTOMER}/challenge").json()["digits"]
    return {"take": wav(say()), "digits": wav(say(digits))}


def verify(api, files, **fields):
    return api.post(f"{CUSTOMER}/verify", files=files, data=fields)


def said(answer):
    return answer.json()["decision"], answer.json()["reason"]


def test_a_real_speaker_enrols_and_is_told_from_a_stranger_and_a_recording(web, owner):
    customer = enrol(web.api(), recordings(owner)).json()
    assert (customer["status"], customer["has_digits"]) == ("enrolled", True)
    api = web.api("verify")
    accepted = verify(api, spoken := answers(api, owner.say)).json()
    assert (accepted["decision"], accepted["factors"]) == ("accept", ["phrase", "digits"])

    assert said(verify(api, answers(api, Person.real(2).say))) == ("reject", "mismatch")
    assert said(verify(api, answers(api, owner.play_back))) == ("reject", "wrong_digits")
    api.post(f"{CUSTOMER}/challenge")
    assert said(verify(api, spoken)) == ("reject", "reused")


def test_a_claim_needs_digits_and_a_challenge_that_is_still_open(web, owner, clock):
    api = web.api()
    enrol(api, recordings(owner))
    assert said(verify(api, {"take": wav(owner.say())})) == ("incomplete", "digits_required")
    unasked = {"take": wav(owner.say()), "digits": wav(owner.say("25903"))}
    assert said(verify(api, unasked)) == ("reject", "no_challenge")
    late = answers(api, owner.say)
    clock.advance(minutes=2)
    assert said(verify(api, late)) == ("reject", "no_challenge")


def test_a_challenge_does_not_show_whether_an_id_exists(web, owner):
    enrol(web.api(), recordings(owner))
    api = web.api("verify")
    known, unknown = (api.post(f"/api/customers/{id}/challenge") for id in ("007", "008"))
    for answer in known, unknown:
        assert (answer.status_code, list(answer.json())) == (200, ["digits"])
        assert len(set(answer.json()["digits"]) & set("0123456789")) == 5


def test_a_lock_out_does_not_show_whether_an_id_exists_either(web, owner):
    enrol(web.api(), recordings(owner))
    api = web.api("verify")
    asked = [api.post(f"/api/customers/{id}/challenge") for id in ["007", "008"] * 7]
    assert len({(answer.status_code, *answer.headers, len(answer.text)) for answer in asked}) == 1
    assert said(verify(api, answers(api, owner.say))) == ("reject", "locked")


@pytest.mark.settings(pin=True)
def test_a_pin_is_set_and_checked_and_never_shown(web, owner, caplog):
    caplog.set_level(logging.DEBUG)
    api, files = web.api(), recordings(owner)
    replies = [enrol(api, files), enrol(api, files, pin="4321"), enrol(api, files, pin=PIN)]
    assert [reply.status_code for reply in replies] == [422, 422, 200]
    assert replies[-1].json()["has_pin"]

    pins = {}, {"pin": f"{PIN}0"}, {"pin": PIN}
    replies += [verify(api, answers(api, owner.say), **pin) for pin in pins]
    assert [*map(said, replies[-3:])] == [
        ("incomplete", "pin_required"),
        ("reject", "wrong_pin"),
        ("accept", "match"),
    ]
    assert replies[-1].json()["factors"] == ["phrase", "digits", "pin"]

    spoken = answers(api, owner.say)
    refusals = verify(api, spoken, pin=f"{PIN}#"), verify(api, spoken | {"pin": PIN.encode()})
    assert [refusal.status_code for refusal in refusals] == [422, 422]
    shown = [caplog.text, repr(dump(web.home)), *(reply.text for reply in (*replies, *refusals))]
    # Not as part of a longer number, such as a score or a port.
    assert not re.search(rf"(?<![\w.:]){PIN}0?(?!\w)", " ".join(shown))


def test_a_bad_enrolment_is_refused_with_its_cause_and_adds_nobody(web, owner):
    api, files = web.api(), recordings(owner)
    *others, _ = files
    for answer, cause in [
        (enrol(api, files, said=[]), "needs one `said`"),
        (enrol(api, others), "needs one `said`"),
        (enrol(api, others, said=ENROLMENT_DIGITS[:5]), "needs 6 strings"),
        (enrol(api, files + files[5:], said=ENROLMENT_DIGITS * 2), "needs 6 strings"),
        (enrol(api, files, said=["38160"] * 6), "came less often"),
        (enrol(api, files, said=[*ENROLMENT_DIGITS[:5], "٠٧٤٣٨"]), "5 digits"),
        (enrol(api, [*others, ("digits", (None, "07438.wav"))]), "must be a file"),
        (enrol(api, [*others, ("digits", ("last.wav", b""))]), "last.wav: is empty"),
        (enrol(api, [*others, ("digits", ("last.wav", wav(silence(3) + 1e-6)))]), "last.wav"),
        (enrol(api, [*others, ("digits", ("last.wav", wav(owner.say("91562"))))]), "last.wav"),
    ]:
        assert (answer.status_code, list(answer.json())) == (422, ["error"]), answer.text
        assert cause in answer.json()["error"]
    assert api.get("/api/customers").json() == []


def test_a_refused_request_neither_spends_the_challenge_nor_counts(web, owner, monkeypatch):
    monkeypatch.setattr("voiceline.ivr.web.limits.MAX_UPLOAD", limit := 1 << 20)
    api = web.api()
    enrol(api, recordings(owner))
    spoken = answers(api, owner.say)
    before = dump(web.home)
    for answer, status, cause in [
        (verify(api, spoken | {"digits": ("a.wav", b"")}), 422, "a.wav: is empty"),
        (verify(api, {"take": spoken["take"]}, digits="38160"), 422, "must be a file"),
        (verify(api, {"digits": spoken["digits"]}), 422, "take"),
        (verify(api, spoken | {"digits": bytes(limit)}), 413, "limit"),
        (verify(web.api("verdicts"), spoken), 403, "scope"),
        (web.api("verdicts").post(f"{CUSTOMER}/challenge"), 403, "scope"),
        (api.post(f"{CUSTOMER}/challenge", content=bytes(MAX_FORM + 1)), 413, "limit"),
        (api.get(f"{CUSTOMER}/challenge"), 405, ""),
        (api.post("/api/customers/-x/challenge"), 422, "an ID is"),
    ]:
        assert (answer.status_code, list(answer.json())) == (status, ["error"]), answer.text
        assert cause in answer.json()["error"]
    for table in "customers", "challenges", "calls", "fingerprints":
        assert dump(web.home)[table] == before[table]
    assert said(verify(api, spoken)) == ("accept", "match")
