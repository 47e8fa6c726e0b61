"""Every command that reads takes can be told the caller's channel."""

import numpy as np
import pytest
import soundfile

from tests.helpers import voiceline, with_an_agent
from voiceline.dsp.audio import RATE, to_pcm16
from voiceline.dsp.signalling.tones import key_tones


@pytest.fixture
def calls(tmp_path):
    return [with_an_agent(tmp_path / f"{n // 3}-{n}.wav", n) for n in range(6)]


def with_channel(*command):
    """The result with the caller's channel named, of a command that is refused without."""
    refused = voiceline(*command)
    assert (refused.returncode, "--channel N" in refused.stderr) == (2, True), refused.stderr
    return voiceline(*command, "--channel", 2)


@pytest.mark.slow
def test_the_caller_is_enrolled_and_verified_and_the_agent_is_not(home, calls):
    assert with_channel("enrol", "007", *calls[:5]).returncode == 0
    assert voiceline("verify", "007", calls[5], "--channel", 1).returncode == 1
    assert with_channel("verify", "007", calls[5]).returncode == 0


@pytest.mark.slow
def test_score(home, calls, tmp_path):
    enrol, trials, out = (tmp_path / f"{name}.csv" for name in ("enrol", "trials", "out"))
    for path, files in (enrol, calls[:5]), (trials, calls[5:]):
        path.write_text("customer,file\n" + "".join(f"1,{file.name}\n" for file in files))
    with_channel("score", "--enrol", enrol, "--trials", trials, "--out", out)
    assert out.read_text().endswith(",accept\n")


@pytest.mark.slow
def test_compare(calls, tmp_path):
    assert with_channel("compare", *calls[:2], "--out", tmp_path / "a.svg").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate", "experiments"])
def test_a_corpus_is_read_far_enough_to_be_found_too_small(home, calls, tmp_path, command):
    listed = tmp_path / "corpus.csv"
    listed.write_text("speaker,file\n" + "".join(f"{f.name[0]},{f.name}\n" for f in calls))
    answer = with_channel(command, listed, "--out", tmp_path / "report.html")
    assert "takes" in answer.stderr


@pytest.mark.slow
def test_dtmf_and_a_file_with_no_header(tmp_path):
    sides = np.c_[key_tones("123"), key_tones("789")]
    soundfile.write(tmp_path / "a.wav", sides, RATE)
    assert with_channel("dtmf", tmp_path / "a.wav").stdout == "789\n"
    (raw := tmp_path / "a.pcm").write_bytes(to_pcm16(sides.ravel()))
    assert with_channel("dtmf", raw, "--raw", "s16le:8000:2").stdout == "789\n"
