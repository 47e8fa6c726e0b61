import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

from scripts.rigs.modem import rigged, run
from scripts.rigs.voices import audio, synthetic
from tests.helpers import enrol_with_digits, on_both_databases, phone, voiceline
from voiceline import Customers, Verifier, recent_alerts, replay
from voiceline.dsp.audio import silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.ivr.calls.monitor import LONGEST_WAIT, MANY_IDS, SURGE, Monitor
from voiceline.ivr.calls.service import Service
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.ivr.verification.attempt import Attempt

NUMBER = "+441632960123"


def kinds(home):
    return [alert.alert for alert in recent_alerts(home, 100)][::-1]


def fail(verifier, times):
    for _ in range(times):
        verifier.verify("007", audio(synthetic("stranger")[0]))


@on_both_databases
def test_a_lock_out_is_raised_as_it_begins_and_names_nobody_once_they_are_deleted(
    verifier, home, clock, caplog
):
    fail(verifier, 4)
    assert kinds(home) == []
    fail(verifier, 3)
    (alert,) = recent_alerts(home)
    assert (alert.alert, alert.customer, alert.line) == ("lock_out", "007", "python")
    assert "alert: an ID was locked out" in caplog.text
    clock.advance(minutes=1)
    fail(verifier, 1)
    Customers(home).delete("007")
    assert [(alert.alert, alert.customer) for alert in recent_alerts(home)] == [
        ("lock_out", None)
    ] * 2


def test_guessing_enrolment_codes_raises_one_lock_out(verifier, home):
    service = Service(home)
    Customers(home).new_code("007")
    for _ in range(3):
        phone(service, "*007#", "1#", "2#", "3#")
    assert kinds(home) == ["lock_out"]


def test_an_owner_who_gets_in_on_their_fifth_try_raises_nothing(home):
    enrol_with_digits(home, "007", digits := digit_speaker("owner"))
    fail(Verifier(home), 4)
    assert phone(Service(home), "007#", synthetic("owner")[5], digits).accepted
    assert kinds(home) == []


def test_a_recording_is_raised_but_not_by_a_replay(verifier, home, tmp_path, caplog):
    enrolled = audio(synthetic("owner")[0])
    write_audio(tmp_path / "call.wav", np.r_[key_tones("007#"), silence(1), enrolled.samples])
    assert replay(home, tmp_path / "call.wav").reason == "reused"
    assert "alert" not in caplog.text
    verifier.verify("007", enrolled)
    (line,) = voiceline("alerts", "--json").stdout.splitlines()
    assert json.loads(line)["alert"] == "reused_recording"
    assert "reused_recording" in voiceline("alerts").stdout


def observe(monitor, home, ids, decision="reject", reason="mismatch", number=NUMBER):
    async def each():
        for id in ids:
            known = {"customer": str(id), "caller_id": number, "decision": decision}
            attempt = Attempt.begin(home, "sip", reason=reason, **known)
            await monitor.observe(replace(attempt, counted=reason != "fault"))

    asyncio.run(each())


def test_a_number_that_fails_on_many_ids_is_raised_once_and_slowed_within_a_bound(home, clock):
    monitor = Monitor(home)
    observe(monitor, home, [*range(MANY_IDS - 1)] * 2)
    assert (monitor.wait_for(NUMBER), kinds(home)) == (0, [])
    observe(monitor, home, [100])
    assert (monitor.wait_for(NUMBER), kinds(home)) == (2, ["many_ids"])
    observe(monitor, home, range(200, 250))
    assert (monitor.wait_for(NUMBER), kinds(home).count("many_ids")) == (LONGEST_WAIT, 1)
    assert monitor.wait_for("+441632960999") == monitor.wait_for(None) == 0
    clock.advance(minutes=16)
    assert monitor.wait_for(NUMBER) == 0


def test_a_busy_trunk_is_not_slowed_by_its_share_of_failures_nor_anyone_by_faults(home):
    monitor = Monitor(home)
    observe(monitor, home, range(60), "accept", "match")
    observe(monitor, home, range(100, 130))
    assert (monitor.wait_for(NUMBER), kinds(home)) == (0, [])
    observe(monitor, home, range(40), "incomplete", "fault", number="+441632960999")
    assert (monitor.wait_for("+441632960999"), kinds(home)) == (0, ["failure_surge"])


def test_a_surge_of_failures_is_raised_again_only_after_a_while(home, clock):
    monitor = Monitor(home)
    for expected in 1, 2:
        observe(monitor, home, range(SURGE - 1), number=None)
        assert len(kinds(home)) == expected - 1
        observe(monitor, home, range(SURGE), number=None)
        assert kinds(home) == ["failure_surge"] * expected
        clock.advance(minutes=16)


@pytest.mark.settings(challenge=False)
def test_a_slowed_number_rings_longer_but_its_owner_still_gets_in(verifier, home, tmp_path):
    async def story():
        async with rigged(service, tmp_path / "modem") as rig:
            clock, seconds = asyncio.get_running_loop().time, []
            for number, take in ("5550100", 5), (NUMBER, 6):
                began = clock()
                assert (await rig.phone("007#", synthetic("owner")[take], number=number)).accepted
                seconds.append(clock() - began - rig.scenario.seconds)
            return seconds

    service = Service(home)
    observe(service.monitor, home, range(100, 130))
    usual, slowed = run(story())
    assert slowed - usual == pytest.approx(LONGEST_WAIT, abs=1)


def test_a_line_that_stays_down_is_raised_once_for_each_outage(home, tmp_path):
    async def story():
        async with rigged(Service(home), tmp_path / "modem") as rig:
            for outage in 3, 60, 60:
                rig.emulator.unplug(outage)
                await asyncio.sleep(outage + 15)
            rig.emulator.unplug(60)
            await asyncio.sleep(30)
            assert [bool(alert.over_at) for alert in recent_alerts(home)] == [False, True, True]
        async with rigged(Service(home), tmp_path / "modem"):
            await asyncio.sleep(10)

    run(story())
    assert kinds(home) == ["line_down"] * 3
    assert recent_alerts(home)[0].over_at, "a line that is up after a restart"
    assert recent_alerts(home)[0].detail.startswith(f"modem {tmp_path}/modem: reopening")
