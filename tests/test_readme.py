"""The README's commands, run as printed on the demo's recordings."""

import json
import re
from itertools import islice
from pathlib import Path

import pytest

from tests.helpers import blocks, shell
from voiceline import InputError, Settings, Verifier
from voiceline.ivr.demo import perform
from voiceline.ivr.demo.recordings import STRINGS, write_recordings

README = Path(__file__).parents[1] / "README.md"


def test_the_commands_verify_the_demos_speaker(tmp_path):
    [commands] = (b for b in blocks(README, "sh") if "line enrol" in b)
    printed = shell(commands, tmp_path).splitlines()
    [verdict] = (json.loads(line) for line in printed if line.startswith("{"))
    assert (verdict["decision"], verdict["factors"]) == ("accept", ["phrase", "digits"])


def test_the_transcript_is_that_of_the_demos_second_call():
    [shown] = blocks(README, "text")
    lines = re.findall(r"([\d.]+) s  (\w+) +(.*)", shown)
    _, owner = islice(perform(Settings()), 2)
    heard = [remark for remark in owner.call.transcript if remark[1] != "verifier"]
    assert [(who, text) for _, who, text in heard] == [line[1:] for line in lines]
    assert [at for at, _, _ in heard] == pytest.approx([float(at) for at, *_ in lines], abs=0.5)


def test_the_demo_has_new_takes_for_five_claims(home, tmp_path):
    verifier, takes = Verifier(home), write_recordings(tmp_path)
    verifier.enrol("007", takes[:3], digits=dict(zip(STRINGS.values(), takes[3:], strict=True)))
    for _ in range(5):
        phrase, answer = write_recordings(tmp_path, verifier.challenge("007"))
        assert verifier.verify("007", phrase, digits=answer).accepted
    with pytest.raises(InputError, match="all their 5 claims"):
        write_recordings(tmp_path, verifier.challenge("007"))


def test_the_demo_writes_over_no_recording_of_the_users(tmp_path):
    (own := tmp_path / "two.wav").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"two\.wav is not the demo's"):
        write_recordings(tmp_path)
    assert (list(tmp_path.glob("*.wav")), own.read_bytes()) == ([own], b"mine")
