import asyncio
from contextlib import suppress

from scripts.rigs.voices import audio, synthetic
from tests.helpers import PATIENCE, on_both_databases
from tests.store.rows import accepts, fill, sealed_values, unsealed
from tests.web.website import logged
from voiceline import Calls, StoreError, Verifier
from voiceline.ivr.admin.backup import back_up, restore
from voiceline.ivr.admin.expiry import expire
from voiceline.ivr.alerts import AlertKind, raise_alert, recent_alerts
from voiceline.ivr.calls.chores import chores
from voiceline.ivr.settings import changed


@on_both_databases
def test_recordings_go_after_30_days_and_voiceprints_after_three_idle_years(used, clock):
    def after(days):
        clock.advance(days=days)
        return expire(used, trust_clock=True)

    assert [after(29), after(2), after(1000)] == [(0, 0), (0, 1), (0, 0)]
    assert accepts(used)
    assert [after(1090), after(10)] == [(0, 0), (1, 0)]
    assert sealed_values(used) == []


def test_the_hourly_round_erases_on_time(used, clock):
    clock.advance(days=-9999)
    expire(used)  # a round under a clock that was not yet set
    clock.advance(days=9999)
    erased = []
    for _ in range(31):
        clock.advance(days=1)
        erased.append(expire(used))
    assert erased == [(0, 0)] * 30 + [(0, 1)]


def test_a_clock_that_jumps_ahead_accepts_nobody_and_erases_nothing(used, clock):
    clock.advance(days=3650)
    assert expire(used) == (0, 0)
    assert Verifier(used).verify("007", audio(synthetic("owner")[6])).reason == "expired"
    clock.advance(days=-3650)
    assert accepts(used, take=7)


@on_both_databases
def test_digits_pins_and_challenges_expire_with_the_voiceprint(home, clock):
    fill(home, "1")
    clock.advance(days=1096)
    assert expire(home, trust_clock=True) == (1, 1)
    assert not any(unsealed(home).values())


def test_a_service_expires_every_hour_and_goes_on_after_a_fault(home, clock, monkeypatch):
    fill(home, "1")
    expire(home)
    waits, recordings, sleep = [], [], asyncio.sleep
    home.settings = changed(home.settings, recording_days=1)

    async def pass_time(seconds):
        waits.append(seconds)
        with suppress(StoreError):
            recordings.append(len(unsealed(home)["recordings"]))
        clock.advance(seconds=seconds)
        if len(waits) in (3, 4):  # for one round, the key is gone
            home.close()
            here, there = home.key_file, home.path / "away"
            here.rename(there) if here.exists() else there.rename(here)
        await sleep(0 if len(waits) < 27 else PATIENCE)

    async def serve():
        async with asyncio.timeout(PATIENCE), chores(home):
            while len(waits) < 27:
                await sleep(0.01)

    monkeypatch.setattr(asyncio, "sleep", pass_time)
    asyncio.run(serve())
    assert waits == [60] + [3600] * 26
    assert recordings == [1] * 24 + [0] * 2


@on_both_databases
def test_calls_and_alerts_are_kept_for_good_unless_a_setting_says_how_long(
    home, clock, tmp_path, monkeypatch
):
    def log(customer):
        verdict = logged(home, customer=customer, caller_id="5550100")
        raise_alert(home, AlertKind.MANY_IDS, "many", verdict)
        return verdict.serial

    def left():
        expire(home, trust_clock=True)
        calls, alerts = Calls(home).search(), recent_alerts(home)
        assert [it.caller_id for it in alerts] == [it.caller_id for it in calls]
        return [it.customer for it in calls]

    monkeypatch.setattr("voiceline.store.expiry._BATCH", 2)
    for customer in "123":
        log(customer)
    clock.advance(days=400)
    last = log("4")
    back_up(home, backup := tmp_path / "backup")
    assert left() == ["4", "3", "2", "1"]
    home.settings = changed(home.settings, log_days=365)
    assert left() == ["4"]
    assert restore(home, backup, replace=True).calls == 0
    clock.advance(days=366)
    assert left() == [None]
    assert log("5") > last
