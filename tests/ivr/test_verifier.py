import math
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import text

from scripts.rigs.voices import audio, real, synthetic
from tests.helpers import PATIENCE, on_both_databases, phone
from voiceline import Customers, FaultError, Home, InputError, Settings, Verifier
from voiceline.dsp.audio import RATE, Audio, silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.calls.service import Service
from voiceline.ivr.errors import ConflictError
from voiceline.ivr.verification import settling
from voiceline.ivr.verification.cohort import cohorts
from voiceline.store import calls, fingerprints
from voiceline.store.templates import voiceprints


def owner(take):
    return audio(synthetic("owner")[take])


def stranger():
    return audio(synthetic("stranger")[0])


def said(verdict):
    return verdict.decision, verdict.reason


def fail(verifier, times):
    return [verifier.verify("007", stranger()).reason for _ in range(times)]


def template(home, customer="007"):
    with home.store.reading() as tx:
        return voiceprints.find(tx, customer).template


@on_both_databases
def test_the_owner_is_accepted_and_a_stranger_is_not_and_both_are_logged(verifier, home):
    verdicts = [verifier.verify("007", take) for take in (owner(5), stranger())]
    assert [said(verdict) for verdict in verdicts] == [("accept", "match"), ("reject", "mismatch")]
    assert verdicts[0].score >= verdicts[0].threshold > verdicts[1].score
    with home.store.reading() as tx:
        assert calls.search(tx) == verdicts[::-1]


def test_an_id_keeps_its_leading_zeros(verifier):
    verdict = verifier.verify("7", owner(5))
    assert (verdict.customer, *said(verdict)) == ("7", "reject", "unknown_customer")


@pytest.mark.parametrize("bad", ["", "12/a", "-1", " 7", "\u0667", "1" * 129, 7])
def test_a_bad_id_is_refused(home, bad):
    with pytest.raises(InputError, match="an ID is"):
        Verifier(home).verify(bad, owner(5))


def test_samples_without_a_rate_are_refused_and_another_rate_is_converted(verifier):
    with pytest.raises(InputError, match="no rate"):
        verifier.verify("007", owner(5).samples)
    assert verifier.verify("007", Audio(owner(5).at(44_100), 44_100)).accepted


@pytest.mark.parametrize(
    "bad",
    [
        Audio(np.zeros((RATE, 2)), RATE),
        Audio(np.zeros(RATE), 0),
        Audio(np.zeros(RATE, np.int16), RATE),
        Audio(np.full(RATE, np.nan), RATE),
    ],
)
def test_an_audio_that_is_not_mono_floats_at_a_real_rate_is_refused(home, bad):
    with pytest.raises(InputError, match="an Audio"):
        Verifier(home).verify("007", bad)


@pytest.mark.parametrize("samples", [0, 1, 320, 3200])
def test_a_scrap_of_speech_is_a_retry_and_no_failure(verifier, home, samples):
    verdict = verifier.verify("007", Audio(synthetic("owner")[5][2000:][:samples], RATE))
    assert (verdict.decision, verdict.score) == ("retry", None)
    assert Customers(home).show("007").failures == 0


def test_a_bad_take_gets_the_same_advice_whoever_the_id_belongs_to(verifier):
    quiet = Audio(silence(3), RATE)
    assert said(verifier.verify("999", quiet)) == said(verifier.verify("007", quiet))


def test_a_second_take_follows_an_unusable_one_but_not_a_rejection(verifier):
    assert verifier.verify("007", Audio(silence(3), RATE), owner(5)).accepted
    assert not verifier.verify("007", stranger(), owner(6)).accepted


@on_both_databases
def test_five_failures_lock_the_id_for_30_seconds_doubling(verifier, clock):
    assert fail(verifier, 6) == ["mismatch"] * 5 + ["locked"]
    for wait in 30, 60, 120:
        clock.advance(seconds=wait - 10)
        assert verifier.verify("007", owner(5)).reason == "locked"
        clock.advance(seconds=10)
        assert fail(verifier, 2) == ["mismatch", "locked"]
    clock.advance(seconds=240)
    assert verifier.verify("007", owner(6)).accepted
    assert fail(verifier, 5) == ["mismatch"] * 5


def test_a_lock_out_survives_a_restart_and_yields_to_the_operator(verifier, home):
    fail(verifier, 5)
    with Home(home.path, clock=home.now) as restarted:
        verdict = Verifier(restarted).verify("007", owner(5))
        assert (verdict.reason, verdict.score) == ("locked", None)
        Customers(restarted).unlock("007")
        assert Verifier(restarted).verify("007", owner(6)).accepted


def claim_at_once(home, take, claims):
    """The reasons given to claims made in parallel, each by a node of its own."""

    def claim(_):
        with Home(home.path, clock=home.now) as node:
            return Verifier(node).verify("007", take).reason

    with ThreadPoolExecutor(8) as pool:
        return Counter(pool.map(claim, range(claims)))


@on_both_databases
def test_parallel_claims_cannot_dodge_the_lock_out(verifier, home):
    assert claim_at_once(home, stranger(), 40) == {"mismatch": 5, "locked": 35}


@on_both_databases
def test_parallel_claims_cannot_use_one_recording_twice(verifier, home):
    assert claim_at_once(home, owner(5), 20) == {"match": 1, "reused": 5, "locked": 14}


def test_claims_are_judged_outside_the_write_lock(verifier, home, monkeypatch):
    engine, meeting = type(engine_named("aligned")), threading.Barrier(2, timeout=PATIENCE)
    verifier.enrol("008", [owner(take) for take in range(3)])
    usual = engine.score

    def score(*arguments):
        meeting.wait()  # which both pass only if they are being scored at the same moment
        return usual(*arguments)

    monkeypatch.setattr(engine, "score", score)
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda id: verifier.verify(id, owner(5)).accepted, ("007", "008")))


@pytest.mark.parametrize(
    ("change", "reason"), [("reset", "not_enrolled"), ("delete", "unknown_customer")]
)
def test_a_change_while_a_take_is_judged_is_not_undone_by_its_accept(
    verifier, home, monkeypatch, change, reason
):
    engine = type(engine_named("aligned"))
    usual = engine.score

    def score(*arguments):
        getattr(Customers(home), change)("007")
        return usual(*arguments)

    monkeypatch.setattr(engine, "score", score)
    assert said(verifier.verify("007", owner(5))) == ("reject", reason)
    with home.store.reading() as tx:
        assert voiceprints.find(tx, "007") is None


def during_a_lock_out(verifier, home):
    fail(verifier, 5)
    assert verifier.verify("007", owner(5)).reason == "locked"


def too_quietly(verifier, home):
    assert verifier.verify("007", Audio(owner(5).samples / 100, RATE)).reason == "quiet"


def as_a_spare_second_file(verifier, home):
    assert verifier.verify("007", owner(6), owner(5)).takes == 1


def after_a_rejected_first_file(verifier, home):
    assert verifier.verify("007", stranger(), owner(5)).reason == "mismatch"


def before_a_reset(verifier, home):
    assert verifier.verify("007", owner(5)).accepted
    Customers(home).reset("007")
    verifier.enrol("007", [owner(take) for take in range(5)])


def while_not_enrolled(verifier, home):
    Customers(home).reset("007")
    assert verifier.verify("007", owner(5)).reason == "not_enrolled"
    verifier.enrol("007", [owner(take) for take in range(5)])


def in_an_enrolment_that_was_given_up(verifier, home):
    keys = f"*007#{Customers(home).new_code('007').digits}#1"
    assert phone(Service(home), keys, synthetic("owner")[5], None).reason == "hung_up"


def before_a_flood_of_junk_and_copies(verifier, home):
    during_a_lock_out(verifier, home)
    for take in [stranger(), owner(0)] * 4:
        verifier.verify("007", take)


@pytest.mark.parametrize(
    "hear",
    [
        during_a_lock_out,
        too_quietly,
        as_a_spare_second_file,
        after_a_rejected_first_file,
        before_a_reset,
        while_not_enrolled,
        in_an_enrolment_that_was_given_up,
        before_a_flood_of_junk_and_copies,
    ],
)
def test_a_take_that_was_heard_in_any_way_is_refused_later(verifier, home, hear, monkeypatch):
    monkeypatch.setitem(settling.REMEMBERED, "owner", 3)
    monkeypatch.setitem(settling.REMEMBERED, "other", 3)
    hear(verifier, home)
    Customers(home).unlock("007")
    assert said(verifier.verify("007", owner(5))) == ("reject", "reused")
    assert verifier.verify("007", owner(7)).accepted


def test_strictness_changes_the_verdict_on_a_borderline_take(verifier, home, monkeypatch):
    engine = engine_named("aligned")
    between = engine.thresholds("standard", 1).accept + 0.1
    monkeypatch.setattr(type(engine), "score", lambda *_: between)
    decisions = []
    for strictness, take in ("strict", 5), ("standard", 6):
        with Home(home.path, Settings(strictness=strictness)) as node:
            decisions.append(Verifier(node).verify("007", owner(take)).decision)
    assert decisions == ["defer", "accept"]


def test_a_cohort_is_chosen_among_a_limited_number_of_the_newest(home, clock, monkeypatch):
    monkeypatch.setattr("voiceline.ivr.verification.enrolment.CANDIDATES", 2)
    monkeypatch.setattr("voiceline.ivr.verification.cohort.CANDIDATES", 2)
    engine, ids = engine_named("aligned"), "12345"
    monkeypatch.setattr(type(engine), "kinship", lambda *_: -1.0)
    for id in ids:
        clock.advance(seconds=1)
        Verifier(home).enrol(id, [owner(take) for take in range(3)])
    with home.store.reading() as tx:
        stored = [
            "".join(sorted(v.customer for v, _ in voiceprints.cohort(tx, id, 9))) for id in ids
        ]
    in_memory = cohorts(engine, {id: id for id in ids}).values()
    assert stored == ["23", "134", "1245", "235", "34"]
    assert stored == ["".join(sorted(other.template for other in cohort)) for cohort in in_memory]


def test_a_clock_set_back_neither_ends_a_lock_out_nor_prolongs_it(verifier, clock):
    fail(verifier, 5)
    clock.advance(days=-100)
    assert verifier.verify("007", owner(5)).reason == "locked"
    clock.advance(seconds=31)
    assert verifier.verify("007", owner(6)).accepted


@pytest.mark.parametrize("earlier", [0, 5], ids=["of the enrolment", "of a claim"])
def test_a_recording_of_an_earlier_take_is_refused_over_another_line(verifier, earlier):
    assert verifier.verify("007", owner(5)).accepted
    line = LineModel(handset_db=(3, 1, 0, -2, -3, -4), snr_db=25, codec="gsm")
    played = line.carry(np.r_[silence(0.313), owner(earlier).samples], np.random.default_rng(1))
    assert said(verifier.verify("007", Audio(played, RATE))) == ("reject", "reused")


@on_both_databases
def test_the_oldest_takes_are_forgotten_but_never_the_enrolment(verifier, home, monkeypatch):
    monkeypatch.setitem(settling.REMEMBERED, "owner", 2)
    serials = [verifier.verify("007", owner(take)).serial for take in (5, 6, 7)]
    with home.store.reading() as tx:
        assert [old.call for old in fingerprints.of(tx, "007")] == [None] * 5 + serials[1:]


def test_only_an_accepted_take_changes_the_template(verifier, home):
    enrolled = template(home)
    for take in stranger(), owner(0), Audio(silence(3), RATE):
        verifier.verify("007", take)
    assert template(home) == enrolled
    for take in 5, 6, 7:
        verifier.verify("007", owner(take))
    assert template(home) != enrolled


def test_the_same_claim_always_gets_the_same_score(verifier):
    scores = [verifier.verify("007", stranger()).score for _ in range(3)]
    assert scores == [scores[0]] * 3


@pytest.mark.parametrize(
    "damage",
    ["sealed = substr(sealed, 1, 200)", "sealed = x''", "version = 99", "engine = 'lost'"],
)
def test_a_damaged_template_is_a_fault_and_no_failure(verifier, home, damage):
    with home.store.writing() as tx:
        tx.sql.execute(text(f"UPDATE voiceprints SET {damage}"))
    with pytest.raises(FaultError, match="007"):
        verifier.verify("007", owner(5))
    with home.store.reading() as tx:
        assert said(calls.search(tx)[0]) == ("incomplete", "fault")
    assert Customers(home).show("007").failures == 0


@pytest.mark.parametrize("score", [math.nan, math.inf])
def test_a_score_that_is_no_number_is_a_fault(verifier, monkeypatch, score):
    monkeypatch.setattr(type(engine_named("aligned")), "score", lambda *_: score)
    with pytest.raises(FaultError, match="gave the score"):
        verifier.verify("007", owner(5))


def test_a_customer_enrolled_with_furui_still_verifies_under_the_default(home):
    with Home(home.path, Settings(engine="furui")) as earlier:
        Verifier(earlier).enrol("1", [owner(take) for take in range(5)])
    assert Verifier(home).verify("1", owner(5)).accepted
    assert not Verifier(home).verify("1", stranger()).accepted


@pytest.mark.parametrize(
    ("takes", "cause"),
    [
        (lambda: [owner(0), owner(1)], "needs 3 to 20 takes"),
        (lambda: [owner(0), stranger(), owner(1)], "take 2 does not sound like"),
        (lambda: [owner(0), owner(1), owner(0)], "take 3 is the same recording"),
        (lambda: [audio(tone(hz, 2)) for hz in (400, 500, 600)], "take 1 is unusable"),
        (lambda: [owner(0), owner(1), Audio(silence(2), RATE)], "take 3 is unusable: silent"),
    ],
)
def test_a_sloppy_enrolment_names_the_bad_take_and_adds_nobody(home, takes, cause):
    with pytest.raises(InputError, match=cause):
        Verifier(home).enrol("1", takes())
    assert Customers(home).search() == []


@on_both_databases
def test_a_voiceprint_is_replaced_only_on_request(verifier, home):
    before, takes = template(home), [owner(take) for take in (5, 6, 7)]
    with pytest.raises(ConflictError, match="already enrolled"):
        verifier.enrol("007", takes)
    assert template(home) == before
    verifier.enrol("007", takes, replace=True)
    assert template(home) != before


def test_one_person_under_two_ids_can_use_both(home):
    verifier, takes = Verifier(home), [audio(take) for take in real(3, "fudan/english")]
    for speaker in range(4, 10):
        verifier.enrol(str(speaker), [audio(take) for take in real(speaker, "fudan/english")[:5]])
    verifier.enrol("100", takes[:5])
    verifier.enrol("200", takes[5:10])
    assert verifier.verify("100", *takes[10:12]).accepted
    assert verifier.verify("200", *takes[12:14]).accepted


def test_a_damaged_neighbour_is_not_a_customers_fault(home):
    verifier = Verifier(home)
    for speaker in range(1, 5):
        verifier.enrol(str(speaker), [audio(take) for take in real(speaker)[:5]])
    with home.store.writing() as tx:
        assert voiceprints.cohort(tx, "1", 10)
        tx.sql.execute(text("UPDATE voiceprints SET sealed = x'00' WHERE customer != '1'"))
    assert verifier.verify("1", *map(audio, real(1)[5:7])).accepted
