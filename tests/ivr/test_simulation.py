"""The simulator's Python API, and scenarios."""

import asyncio
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from scripts.rigs.audiosocket import port_of
from scripts.rigs.needs import need_digits, need_speech
from scripts.rigs.server import COMMAND, PATIENCE, serving
from scripts.rigs.voices import saved, synthetic
from tests.helpers import dump, messages, voiceline
from voiceline import (
    Customers,
    HangUp,
    InputError,
    LineModel,
    Listen,
    Settings,
    Simulator,
    Speaker,
    TalkOver,
    Wait,
    decode_keys,
    read_audio,
    replay,
)
from voiceline.dsp.audio import RATE
from voiceline.dsp.files import write_audio
from voiceline.ivr.scenarios.running import run_scenario
from voiceline.ivr.simulation.synthetic import words

EXAMPLES = Path(__file__).parents[2] / "examples" / "simulation"
OWNERS_CALL = '[[call]]\nsteps = [{press = "007#"}, {answer = "owner"}]\n'


@pytest.fixture
def owner():
    return Speaker.synthetic("owner")


@pytest.fixture
def simulator(owner):
    with Simulator() as simulator:
        simulator.enrol("007", owner)
        yield simulator


def when(call, words):
    return next(remark.seconds for remark in call.transcript if words in remark.text)


def test_a_mistake_in_a_script_is_named_before_any_call_is_placed(simulator):
    for step, cause in [
        (7, "not a step"),
        (["007#"], "not a step"),
        (HangUp, "is a class"),
        (Wait(-1), "a wait must be from 0"),
        (TalkOver("007#", 1e9), "a wait must be from 0"),
    ]:
        with pytest.raises(InputError, match=cause):
            simulator.call(step)
    for line in "random", LineModel(codec="mp3"):
        with pytest.raises(InputError, match=r"LineModel|codec"):
            simulator.call("007#", line=line)
    with pytest.raises(InputError, match="not a Speaker"):
        simulator.enrol("008", "recordings/me")


def test_a_call_gives_its_verdict_a_timed_transcript_and_both_sides(simulator, owner, tmp_path):
    call = simulator.call("007#", owner, keep=False)
    assert call.verdict.accepted
    times = [remark.seconds for remark in call.transcript]
    assert times == sorted(times)
    assert 10 < when(call, "is verified") < len(call.sides) / RATE
    call.save(tmp_path / "call.wav")
    replayed = replay(simulator.home, tmp_path / "call.wav")
    assert (replayed.customer, replayed.factors) == ("007", ("phrase", "digits"))
    assert replayed.score == pytest.approx(call.verdict.score, abs=0.2)


def test_the_same_seed_gives_the_same_call_inside_a_running_event_loop_too(simulator, owner):
    def place(seed):
        line = LineModel(snr_db=20, lost_packets=0.01, room_seconds=0.2)
        return simulator.call("007#", owner.afresh(), line=line, seed=seed, keep=False)

    async def in_a_notebook():
        return place(1)

    first, again, other = place(1), asyncio.run(in_a_notebook()), place(2)
    assert (str(first), first.verdict.score) == (str(again), again.verdict.score)
    assert np.array_equal(first.sides, again.sides)
    assert str(other) != str(first)
    assert dump(simulator.home)["calls"] == []


def test_a_caller_can_talk_over_a_prompt_wait_let_one_pass_or_hang_up(simulator):
    def keyed(*steps):
        call = simulator.call(*steps, HangUp())
        assert (call.verdict.customer, call.verdict.reason) == ("007", "hung_up")
        return when(call, "keys 007#")

    usual = keyed("007#")
    assert keyed(TalkOver("007#", 0.5)) < 2 < usual
    assert keyed(Wait(3), "007#") == pytest.approx(usual + 3, abs=0.11)
    assert keyed(Listen(), "007#") > usual + 8


def test_a_speaker_answers_tones_until_a_pin_is_wanted_and_no_saved_call_holds_it(owner, tmp_path):
    with Simulator(Settings(pin=True)) as simulator:
        code = Customers(simulator.home).add("1").digits
        enrolment = simulator.call(f"*1#{code}#1", owner, "83914#", "83914#")
        claim = simulator.call("1#", owner, "55021#", owner, "83914#")
        assert (enrolment.verdict.reason, claim.verdict.accepted) == ("enrolled", True)
        for call in enrolment, claim:
            call.save(file := tmp_path / "call.wav")
            assert decode_keys(call.sides[:, 0].copy())
            assert not decode_keys(read_audio(file, channel=1).at())
        assert replay(simulator.home, file).accepted


def test_a_line_has_a_room_an_echo_and_lost_packets(simulator):
    rng, click = np.random.default_rng(0), np.pad(np.ones(8, np.float32), (0, RATE))
    clear = {"snr_db": 200, "codec": "none"}
    tail = abs(LineModel(room_seconds=0.5, **clear).carry(click, rng)[800:1600]).max()
    assert tail > 1000 * abs(LineModel(**clear).carry(click, rng)[800:1600]).max()
    packets = (
        LineModel(lost_packets=0.2).carry(np.zeros(20 * RATE, np.float32), rng).reshape(-1, 160)
    )
    assert (~packets.any(1)).mean() == pytest.approx(0.2, abs=0.04)
    caller, service = simulator.call(HangUp(), line=LineModel(echo_db=20, echo_ms=50)).sides.T
    assert np.allclose(caller[400:], 0.1 * service[:-400], atol=1e-6)


def test_a_speaker_is_read_from_a_folder_and_a_missing_digit_is_named(tmp_path):
    (tmp_path / "digits").mkdir()
    for number, take in enumerate(synthetic("owner")):
        saved(tmp_path / f"{number}.wav", take)
    for digit, takes in words("owner").items():
        for number, take in enumerate(takes):
            write_audio(tmp_path / "digits" / f"{digit}-{number}.wav", take)
    with Simulator() as simulator:
        simulator.enrol("1", speaker := Speaker.from_folder(tmp_path))
        assert simulator.call("1#", speaker).verdict.factors == ("phrase", "digits")
        with pytest.raises(InputError, match="give a recording as a Path"):
            simulator.call("1#", "take.wav")
    for path in tmp_path.glob("digits/4-*"):
        path.unlink()
    with pytest.raises(InputError, match="no recording of 4"):
        Speaker.from_folder(tmp_path)


def test_three_million_keys_are_refused_before_the_call():
    with Simulator() as simulator, pytest.raises(ValueError, match="limit of 1,000 keys"):
        simulator.call("1" * 3_000_000)


def scenario(folder, text):
    (path := folder / "scenario.toml").write_text(text)
    return path


def run(path, *home, **options):
    return run_scenario(path, lambda *_: None, *home, **options)


def test_a_scenario_that_fails_exits_with_1_and_leaves_the_real_home_alone(tmp_path, home_folder):
    text = f'[customers]\n007 = "stranger2"\n[speakers]\nstranger2 = "."\n{OWNERS_CALL}'
    for number, take in enumerate(synthetic("owner")[:5]):
        saved(tmp_path / f"{number}.wav", take)
    done = voiceline("simulate", scenario(tmp_path, text + 'expect = {decision = "accept"}'))
    assert (done.returncode, done.stdout) == (
        1,
        "FAIL  call 1: 1 reject (reused); expected accept\n",
    )
    assert not home_folder.exists()


def test_a_sweeps_calls_do_not_affect_each_other_and_are_plotted(tmp_path):
    done = voiceline("simulate", EXAMPLES / "noise.toml", "--json", "--plot", tmp_path / "a.svg")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    reasons = {verdict["reason"] for result in results for verdict in result["verdicts"]}
    assert (done.returncode, reasons & {"reused", "locked"}) == (0, set())
    assert {verdict["decision"] for verdict in results[0]["verdicts"]} == {"accept"}
    clear, noisy = ([verdict["score"] or 0 for verdict in results[n]["verdicts"]] for n in (0, 3))
    assert min(clear) > max(noisy)
    assert "owner, snr_db 30" in (tmp_path / "a.svg").read_text()


@pytest.mark.settings(challenge=False)
def test_the_real_home_is_changed_only_when_asked(verifier, home, tmp_path):
    saved(tmp_path / "take.wav", synthetic("owner")[5])
    path = scenario(tmp_path, '[[call]]\nsteps = [{press = "007#"}, {say = "take.wav"}]')
    before = dump(home)
    assert run(path, home)[0].verdicts[0].accepted
    with pytest.raises(InputError, match="--keep"):
        run(EXAMPLES / "first.toml", home)
    with pytest.raises(InputError, match="007, who is a customer already"):
        run(EXAMPLES / "first.toml", home, keep=True)
    assert dump(home) == before
    assert [run(path, home, keep=True)[0].verdicts[0].reason for _ in "12"] == ["match", "reused"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", r"no \[\[call\]\]"),
        ("[[call]\n", "line 1"),
        ("[[call]]\nstep = []", "unknown field `step`"),
        ('[[call]]\nsteps = [{press = "1", say = "a.wav"}]', "must have exactly one of"),
        ('[[call]]\nsteps = [{say = "a.wav"}]', "no file .*a.wav"),
        ('[[call]]\nsteps = [{answer = "onwer"}]', "no speaker 'onwer'"),
        ("[[call]]\nline = {snr = 3}", "a line has no snr"),
        ("[[call]]\nsweep = {lost_packets = [0, 5]}", "lost_packets is from 0 to 1"),
        ('[[call]]\nexpect = {reason = "matched"}', "matched"),
        pytest.param(f'[[call]]\nsteps = [{{press = "{"1" * 3_000_000}"}}]', "1 MB", id="size"),
        pytest.param(f'[[call]]\nsteps = [{{press = "{"1" * 1001}"}}]', "1,000 keys", id="keys"),
        pytest.param(
            "[[call]]\n" + "".join(f"sweep.{name} = {[1] * 99}\n" for name in "abcdef"),
            "10,000 expectations",
            id="sweep",
        ),
        ("[[call]]\nrepeat = 600000\nsweep = {snr_db = [9, 20]}", "1,000,000 calls"),
        pytest.param(f"[[call]]\nsteps = [{'{wait = 1},' * 201}]", "length <= 200", id="steps"),
        pytest.param("a = " + "[" * 9999, "recursion|nested", id="depth"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        run(scenario(tmp_path, text))


def test_calls_are_drawn_from_a_corpus_of_real_speech(tmp_path):
    for path in (need_speech() / "phrases/arabic/a").glob("s0[1-4]-*"):
        (tmp_path / path.name).symlink_to(path)
    text = f'[corpus]\nphrases = "."\nwords = "{need_digits() / "words/arabic"}"\ncalls = 12\n'
    limits = "line = {}\nowners_at_least = 0.9\nstrangers_at_most = 0"
    owners, strangers = run(scenario(tmp_path, text + limits))
    assert (owners.passed, strangers.passed) == (True, True)
    assert {verdict.factors for verdict in owners.verdicts} == {("phrase", "digits")}
    assert strangers.outcomes == {"reject (mismatch)": 12}


DIALLED = f"""
[customers]
007 = "owner"
{OWNERS_CALL}expect = {{decision = "accept", factors = ["phrase", "digits"]}}
[[call]]
steps = [{{press = "1#", over = 0.2}}, {{hang_up = true}}]
expect = {{reason = "hung_up"}}
"""


@pytest.mark.realtime
def test_a_scenario_dials_a_running_service_over_audiosocket_many_at_once(tmp_path):
    with serving("--audiosocket", "127.0.0.1:0") as server:
        path, address = scenario(tmp_path, DIALLED + "repeat = 10"), f":{port_of(server)}"
        done = voiceline("simulate", path, "--keep", "--audiosocket", address)
    assert done.stdout == "ok    call 1: 1 accept (match)\nok    call 2: 10 incomplete (hung_up)\n"


@pytest.mark.realtime
def test_a_scenario_is_the_modem_of_a_running_service(tmp_path):
    port = tmp_path / "modem"
    command = [*COMMAND, "simulate", scenario(tmp_path, DIALLED), "--keep", "--modem", port]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as dialling:
        try:
            assert f"voiceline serve --modem {port}" in next(messages(dialling.stderr))
            with serving("--modem", port):
                printed = dialling.communicate(timeout=PATIENCE)[0]
        finally:
            dialling.kill()
    assert printed == "ok    call 1: 1 accept (match)\nok    call 2: 1 incomplete (hung_up)\n"
