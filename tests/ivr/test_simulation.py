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
from tests.helpers import dump, messages, record_language, voiceline
from voiceline import (
    Customers,
    Early,
    Habits,
    HangUp,
    InputError,
    LineModel,
    Listen,
    Settings,
    Simulator,
    SlowKeys,
    Speaker,
    TalkOver,
    Wait,
    decode_keys,
    read_audio,
    replay,
)
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import END_TONE, START_TONE, tone
from voiceline.dsp.simulation.linemodel import transcode
from voiceline.ivr.scenarios.running import run_scenario
from voiceline.ivr.settings import changed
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
        (Early(Recorded(), -1), "a wait must be from 0"),
        (Early("007#", 1), "takes a Speaker"),
        (SlowKeys("take.wav", 1), "not keys"),
    ]:
        with pytest.raises(InputError, match=cause):
            simulator.call(step)
    for line in "random", LineModel(codec="mp3"), LineModel(background="none.wav"):
        with pytest.raises(InputError, match=r"LineModel|codec|background .*none.wav"):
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
    line = LineModel(echo_db=20, echo_ms=50, **clear)
    caller, service = simulator.call(HangUp(), line=line).sides.T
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


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("{}", None),
        ("{}-2", None),
        ("name-{}", None),
        ("name-{}-2", None),
        ("name-{}-2", "name"),
        ("caller_1_{}_12", None),
        ("caller-1-{}", "caller-1"),
        ("3-{}", "3"),
        ("a+b (1) {} 2", "a+b (1)"),
    ],
)
def test_a_files_digit_is_found_whatever_the_speakers_name(tmp_path, pattern, name):
    for digit in range(10):
        write_audio(tmp_path / f"{pattern.format(digit)}.wav", tone(500, (digit + 1) / 10))
    speaker = Speaker.from_files([next(tmp_path.iterdir())], tmp_path, name)
    assert [len(speaker.say(str(digit))) for digit in range(10)] == [*range(800, 8001, 800)]


class Recorded(Speaker):
    """Hums, for 1 s or for 0.3 s a digit, and notes what it was asked."""

    def __init__(self):
        self.asked = []

    def say(self, digits=""):
        self.asked.append(digits)
        return tone(400, 0.3 * len(digits) or 1).astype(float)


def played_to(simulator, steps, *sounds):
    """What a caller sends, with no service: it hears these sounds through a mobile codec."""
    heard = transcode(np.concatenate([*sounds, silence(3)]), "gsm")
    caller = simulator.caller(steps, LineModel(snr_db=200))
    return np.concatenate([caller.exchange(heard[n : n + 250]) for n in range(0, len(heard), 250)])


def asking(simulator, digits="", first="ask_digits"):
    names = [first, *(f"digit_{d}" for d in digits)] if digits else ["ask_phrase", "phrase"]
    return np.concatenate([simulator.home.prompts().say(names).samples, START_TONE])


def keys_in(sent):
    return "".join(press.key for press in decode_keys(sent))


def onset(sent):
    return (abs(sent) > 0.02).argmax() / RATE


@pytest.mark.parametrize("digits", ["", "38160", "97542"])
@pytest.mark.parametrize("seconds", [0, 0.5])
def test_an_early_caller_knows_by_ear_when_the_tone_will_end(simulator, digits, seconds):
    speaker, prompt = Recorded(), asking(simulator, digits)
    sent = played_to(simulator, [Early(speaker, seconds)], prompt)
    assert onset(sent) == pytest.approx(len(prompt) / RATE - seconds, abs=0.1)
    assert "".join(speaker.asked) == digits
    assert digits or speaker.asked == [""]


def test_a_very_early_caller_follows_the_digits_and_keeps_the_pin_until_it_is_asked(simulator):
    speaker, say = Recorded(), simulator.home.prompts().say
    stopped = [asking(simulator)[: RATE // 2], silence(1.5), END_TONE]
    digits = [asking(simulator, "38160"), END_TONE]
    sent = played_to(
        simulator, [Early(speaker, 60), "83914#"], *stopped, *digits, say(["ask_pin"]).samples
    )
    assert speaker.asked == ["", *"38160"]
    began, asked = sum(map(len, stopped)), sum(map(len, stopped + digits))
    assert onset(sent[began:]) > len(say(["ask_digits"]).samples) / RATE
    assert (keys_in(sent[:asked]), keys_in(sent[asked:])) == ("", "83914#")


def test_a_caller_answers_a_prompt_that_something_else_has_stopped(simulator):
    sent = played_to(simulator, [speaker := Recorded(), "83914#"], asking(simulator)[:RATE])
    assert (speaker.asked, keys_in(sent)) == ([""], "")


def test_a_subclass_needs_only_its_own_say():
    class Slow(Speaker):
        def __init__(self, voice):
            self.voice = voice

        def say(self, digits=""):
            return np.pad(self.voice.say(digits), (RATE // 4, 0))

    with Simulator() as simulator:
        simulator.enrol("1", slow := Slow(Speaker.synthetic("owner")))
        first, again = (simulator.call("1#", slow.afresh(), seed=1, keep=False) for _ in "12")
    assert (first.verdict.accepted, first.verdict.factors) == (True, ("phrase", "digits"))
    assert np.array_equal(first.sides, again.sides)


@pytest.mark.parametrize("parts", [["38160"], ["38", "1", "60"]])
def test_habits_are_the_same_whether_the_digits_come_whole_or_in_parts(parts):
    def said(**habits):
        speaker = Habits(hum := Recorded(), **habits)
        sounds = [np.concatenate([speaker.say(part) for part in parts]) for _ in "12"]
        return "".join(hum.asked), len(sounds[1]) / RATE - 1.5, [*map(keys_in, sounds)]

    assert said(filler=0.9, gap=1.3) == ("38160" * 2, pytest.approx(2.2), ["", ""])
    assert said(pause=1.2) == ("38160" * 2, pytest.approx(1.2), ["", ""])
    assert said(start_over=2)[0] == "3838160" * 2
    assert said(key_digits=True) == ("38160", 0, ["38160#", ""])
    assert said(pin_ahead="83914")[2] == ["83914#"] * 2
    assert len(Habits(Recorded(), twice=True, gap=0.5).say()) == 2.5 * RATE


def test_three_million_keys_are_refused_before_the_call():
    with Simulator() as simulator, pytest.raises(ValueError, match="limit of 1,000 keys"):
        simulator.call("1" * 3_000_000)


def scenario(folder, text):
    (path := folder / "scenario.toml").write_text(text)
    return path


def run(path, *home, **options):
    return run_scenario(path, lambda *_: None, *home, **options)


@pytest.mark.slow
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


@pytest.mark.slow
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
def test_a_scenario_has_habits_and_a_room_beside_its_file(tmp_path):
    write_audio(tmp_path / "hum.wav", tone(300, 1))
    steps = '{press = "007#", pause = 1}, {answer = "owner", habits = {pause = 0.1}}'
    line = '{background = "hum.wav", background_db = 30, gain_control_db = 1}'
    early = '{press = "007#"}, {answer = "owner", early = 0.5}'
    text = f'customers.007 = "owner"\n[[call]]\nsteps = [{steps}]\nline = {line}\n'
    path, calls = scenario(tmp_path, f"{text}[[call]]\nsteps = [{early}]"), []
    run_scenario(path, lambda _, call, __: calls.append(call))
    assert calls[0].verdict.accepted
    assert abs(np.fft.rfft(calls[0].sides[:RATE, 0])).argmax() == 300
    at_once = [(abs(call.sides) > 0.05).all(axis=1).sum() for call in calls]
    assert at_once[1] > at_once[0] + FRAME


def test_calls_to_a_home_hear_the_menu_of_its_line(home, tmp_path):
    record_language(home, "es")
    home.settings = changed(home.settings, sip={"language": ["es", "en"]})
    path = scenario(tmp_path, '[[call]]\nsteps = [{press = "2007#"}, {hang_up = true}]')
    keyed = [run(path, home, via=via)[0].verdicts[0].customer for via in (None, "sip", "web")]
    assert keyed == ["007", "007", "2007"]
    with pytest.raises(InputError, match="no line 'fax'"):
        run(path, home, via="fax")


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


def test_a_kept_customer_in_a_voice_that_anyone_has_ends_within_the_hour(home, clock, tmp_path):
    call = '[[call]]\nsteps = [{press = "7#"}, {answer = "owner"}]'
    [first] = run(scenario(tmp_path, f'customers.7 = "owner"\n{call}'), home, keep=True)
    assert first.verdicts[0].accepted
    clock.advance(minutes=61)
    assert run(scenario(tmp_path, call), home)[0].verdicts[0].reason == "ended"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", r"no \[\[call\]\]"),
        ("[[call]\n", "line 1"),
        ("[[call]]\nstep = []", "unknown field `step`"),
        ('[[call]]\nsteps = [{press = "1", say = "a.wav"}]', "must have exactly one of"),
        ('[[call]]\nsteps = [{say = "a.wav"}]', "no file .*a.wav"),
        ('[[call]]\nsteps = [{answer = "onwer"}]', "no speaker 'onwer'"),
        ('[[call]]\nsteps = [{press = "1", early = 1}]', "only with answer"),
        ('[[call]]\nsteps = [{answer = "owner", habits = {um = 1}}]', "unknown field `um`"),
        ('[[call]]\nsteps = [{answer = "owner", habits = {pause = -1}}]', "pause is from 0"),
        ("[[call]]\nline = {background = 3}", "background"),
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


@pytest.mark.slow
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
