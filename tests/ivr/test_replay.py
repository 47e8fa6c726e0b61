import asyncio
import json

import numpy as np
import pytest
import soundfile

from scripts.rigs.voices import audio, real, synthetic
from tests.helpers import dump, phone, voiceline, with_an_agent
from voiceline import Customers, InputError, Simulator, Speaker, Verifier, decode_keys, replay
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones, tone
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.replay.takes import phrase_in
from voiceline.ivr.settings import changed
from voiceline.prompts.catalogue import shipped


def record(path, *parts, seed=0):
    """A call of keys, seconds of pause and speech."""
    sounds = [
        key_tones(p) if isinstance(p, str) else p if isinstance(p, np.ndarray) else silence(p)
        for p in (0.5, *parts, 0.5)
    ]
    write_audio(path, LineModel().carry(np.concatenate(sounds), np.random.default_rng(seed)))
    return path


def test_a_call_that_failed_on_its_pin_does_not_replay_as_an_accept(home, tmp_path):
    with Simulator(home) as simulator:
        simulator.enrol("007", owner := Speaker.synthetic("owner"), pin="83914")
        for pin, reason in ("83914", "match"), ("70392", "wrong_pin"):
            simulator.call("007#", owner, f"{pin}#", owner, f"{pin}#").save(tmp_path / "call.wav")
            assert replay(home, tmp_path / "call.wav").reason == reason


@pytest.mark.slow
def test_real_owners_are_accepted_and_real_strangers_are_not(home, tmp_path):
    (folder := tmp_path / "calls").mkdir()
    for speaker in range(1, 9):
        own, other = real(speaker), real(speaker + 8)
        Verifier(home).enrol(f"0{speaker}", [audio(take) for take in own[:5]])
        for who, takes in ("owner", own), ("stranger", other):
            path = folder / f"{who}-{speaker}.wav"
            record(path, f"0{speaker}#", 1, takes[5], 2, takes[6], seed=speaker)
    before = dump(home)
    result = voiceline("replay", folder, "--json")
    verdicts = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert [v["customer"] for v in verdicts] == [f"0{speaker}" for speaker in range(1, 9)] * 2
    assert [v["decision"] for v in verdicts] == ["accept"] * 8 + ["reject"] * 8
    assert dump(home) == before


@pytest.mark.parametrize(
    "before",
    [
        ["007#"],
        ["007", 0.1],
        [40, "0", 20, "07", 9, "#", 60],
        ["007", 45],
        [tone(350, 2) + tone(440, 2), 1, "007#", 1],
        [shipped("goodbye"), 1, "00", 1, shipped("goodbye"), 1, "7", 1],
        ["007#", *[shipped("goodbye")[:2000], 8] * 3],
        ["007#", 1, tone(550, 0.3), 0.5],
    ],
    ids=[
        "no pause",
        "no hash",
        "long pauses",
        "long wait",
        "dial tone",
        "muttering",
        "coughs",
        "beep",
    ],
)
def test_a_recording_made_elsewhere_need_take_no_notice_of_the_prompts(
    verifier, home, tmp_path, before
):
    verdict = replay(home, record(tmp_path / "call.wav", *before, synthetic("owner")[5]))
    assert (verdict.customer, verdict.decision) == ("007", "accept")


def test_a_key_after_the_phrase_is_no_part_of_the_id(verifier, home, tmp_path):
    path = record(tmp_path / "call.wav", "007", 1, synthetic("owner")[5], 1, "1")
    assert replay(home, path).accepted


def test_a_call_that_is_not_given_by_its_path_is_refused_clearly(home, tmp_path):
    path = record(tmp_path / "call.wav", "007#")
    with path.open("rb") as file:
        for source in path.read_bytes(), file:
            with pytest.raises(InputError, match="replay takes a path"):
                replay(home, source)


def two_sided(path, caller, agent, mix):
    """Keys on the first side, then what the agent says, then what the caller says."""
    keys = np.r_[silence(0.5), key_tones("007#"), silence(1)]
    sides = np.c_[np.r_[keys, 0 * agent, caller], np.r_[0 * keys, agent, 0 * caller]] @ mix
    hiss = np.random.default_rng(0).normal(0, 1e-4, sides.shape)
    soundfile.write(path, sides + hiss, RATE)
    return path


@pytest.mark.parametrize("mix", [[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[1, 0.3], [0.3, 1]]])
def test_speech_from_the_other_side_is_never_the_callers(verifier, home, tmp_path, mix):
    owner, stranger = audio(synthetic("owner")[5]).samples, audio(synthetic("stranger")[0]).samples
    for caller, agent, decision in [
        (silence(2), owner, "incomplete"),
        (stranger, owner, "reject"),
        (owner, stranger, "accept"),
    ]:
        path = two_sided(tmp_path / "call.wav", caller, agent, mix)
        assert replay(home, path).decision == decision


def test_where_the_keys_are_on_both_sides_the_callers_must_be_named(verifier, home, tmp_path):
    keys, owner = np.r_[key_tones("007#"), silence(1)], audio(synthetic("owner")[5]).samples
    soundfile.write(
        path := tmp_path / "a.wav", np.c_[np.r_[keys, owner], np.r_[keys, 0 * owner]], RATE
    )
    with pytest.raises(InputError, match="--channel"):
        replay(home, path)
    assert [replay(home, path, channel=n).decision for n in (1, 2)] == ["accept", "incomplete"]
    assert "accept" in voiceline("replay", path, "--channel", 1).stdout


@pytest.mark.parametrize(("parts", "customer"), [([3], None), (["007", 2], "007")])
def test_a_recording_that_stops_early_is_incomplete(home, tmp_path, parts, customer):
    verdict = replay(home, record(tmp_path / "call.wav", *parts))
    assert (verdict.customer, verdict.decision) == (customer, "incomplete")


def test_a_recorded_enrolment_replays_but_enrols_nobody(home, tmp_path):
    code = Customers(home).add("42").digits
    takes = [part for take in synthetic("owner")[:5] for part in (2, take)]
    path = record(tmp_path / "call.wav", "*42", 5, code, 5, "1", *takes)
    assert replay(home, path).decision == "enrolled"
    assert Customers(home).show("42").enrolled_at is None


@pytest.mark.parametrize("mix", [[[1], [1]], [[1, 0], [0, 1]], [[0.1, 1], [1, 0.1]]])
@pytest.mark.settings(challenge=False)
def test_a_recording_of_both_sides_replays_as_the_call_went(verifier, home, tmp_path, mix):
    owner = synthetic("owner")
    for takes in [(30 * owner[6]).clip(-1, 1), owner[5]], synthetic("stranger"), []:
        line = Loopback(Caller(["007#", *takes], LineModel()))
        live = asyncio.run(Service(home).answer(line))
        soundfile.write(tmp_path / "call.wav", (line.sides @ mix).clip(-1, 1), RATE)
        again = replay(home, tmp_path / "call.wav")
        assert (again.customer, again.decision) == ("007", live.decision if takes else "incomplete")


def test_another_services_prompts_are_not_taken_for_the_phrase(verifier, home, tmp_path):
    parts = "007#", 0.5, shipped("ask_own_phrase"), 0.2, tone(800, 0.4), 0.4, synthetic("owner")[5]
    assert replay(home, record(tmp_path / "call.wav", *parts)).accepted


def test_a_recording_of_an_enrolment_take_or_a_verified_file_is_refused(verifier, home, tmp_path):
    assert verifier.verify("007", audio(synthetic("owner")[5])).accepted
    for take in 0, 5:
        path = record(tmp_path / "call.wav", "007#", 1, synthetic("owner")[take])
        assert replay(home, path).reason == "reused"


def test_calls_are_not_recorded_by_default(verifier, home, tmp_path):
    phone(Service(home), "007#", synthetic("owner")[5])
    assert voiceline("recordings", tmp_path / "kept").stdout == ""


@pytest.mark.settings(challenge=False)
def test_kept_recordings_replay_to_the_same_verdicts(verifier, home, tmp_path):
    home.settings = changed(home.settings, record_calls=True)
    service, owner, stranger = Service(home), synthetic("owner"), synthetic("stranger")[0]
    takes = [[owner[6][:2500], owner[5]], [owner[5]], *[[stranger]] * 4, [owner[7]]]
    live = [phone(service, "007#", *some, seed=seed) for seed, some in enumerate(takes)]
    assert [v.reason for v in live] == ["match", "reused", *["mismatch"] * 4, "locked"]

    kept = voiceline("recordings", tmp_path / "kept").stdout.splitlines()
    again = [replay(home, path) for path in kept]
    assert [(v.call, v.reason, v.takes) for v in again] == [
        (v.call, v.reason, v.takes) for v in live
    ]


@pytest.mark.settings(challenge=False)
def test_a_call_and_its_copy_replay_as_they_went_whatever_came_later(verifier, home, tmp_path):
    def call(name, take, seed):
        line = Loopback(Caller(["007#", take], LineModel(), seed))
        verdict = asyncio.run(Service(home).answer(line))
        soundfile.write(tmp_path / name, line.sides, RATE)
        return verdict.reason

    take = synthetic("owner")[5]
    assert call("honest.wav", take, 0) == "match"
    assert call("copy.wav", audio(take, 1).samples, 2) == "reused"
    for seed in range(5):
        verifier.verify("007", audio(synthetic("stranger")[0], seed))
    assert verifier.verify("007", audio(synthetic("owner")[6])).reason == "locked"
    reasons = [replay(home, tmp_path / name).reason for name in ("honest.wav", "copy.wav")]
    assert reasons == ["match", "reused"]


def test_recordings_without_keys_claim_the_customer_who_is_named(verifier, home, tmp_path):
    owner = record(tmp_path / "owner.wav", 1, synthetic("owner")[5], 3)
    record(tmp_path / "stranger.wav", synthetic("stranger")[0])
    (listed := tmp_path / "calls.csv").write_text("file,customer\nstranger.wav,007\nowner.wav,8")
    done = voiceline("replay", owner, listed, "--customer", "007", "--json")
    reasons = [json.loads(line)["reason"] for line in done.stdout.splitlines()]
    assert reasons == ["match", "mismatch", "unknown_customer"]
    assert replay(home, owner).customer is None


def test_without_keys_the_callers_side_must_be_named(verifier, home, tmp_path):
    path = with_an_agent(tmp_path / "call.wav", 5)
    with pytest.raises(InputError, match="--channel"):
        replay(home, path, customer="007")
    accepted = [replay(home, path, customer="007", channel=n).accepted for n in (1, 2)]
    assert accepted == [False, True]


@pytest.mark.settings(challenge=False)
@pytest.mark.slow
def test_the_takes_of_a_kept_call_are_written_and_compared_alone(verifier, home, tmp_path):
    home.settings = changed(home.settings, record_calls=True)
    phone(Service(home), "007#", synthetic("owner")[5])
    [call] = voiceline("recordings", tmp_path).stdout.splitlines()
    [take] = voiceline("recordings", tmp_path, "--takes").stdout.splitlines()
    assert take.endswith("-1-phrase.wav")
    assert voiceline("compare", call, take, cwd=tmp_path).stdout.startswith(
        "Cepstral distance 0.00"
    )
    elsewhere = record(tmp_path / "elsewhere.wav", "007#", 1, synthetic("owner")[5])
    assert len(phrase_in(elsewhere)) < len(synthetic("owner")[5]) + RATE
    assert not decode_keys(phrase_in(elsewhere))
