"""What the reference pages give users to copy. The README, tutorial and guides have their own."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scripts.rigs.needs import need_speech
from tests.helpers import DOCS, blocks, shell
from tests.needs import need_program
from tests.web.website import website
from voiceline import Home, Verifier
from voiceline.ivr.cli.app import app
from voiceline.ivr.demo.recordings import STRINGS, write_recordings
from voiceline.ivr.settings import Settings, load_settings

PAGES = sorted(page.stem for page in DOCS.glob("*.md"))
NOT_OF_SETTINGS = "own-engine", "simulation", "tutorial"


@pytest.fixture
def recordings(tmp_path, monkeypatch):
    """Those of the demo, in the present folder, with each string named after its digits."""
    monkeypatch.chdir(tmp_path)
    write_recordings(tmp_path)
    for name, string in STRINGS.items():
        Path(f"{name}.wav").rename(f"{string}.wav")


def test_every_command_and_option_exists():
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"^voiceline ([^\[\n]*)$", text, re.M)
    assert len(commands) > 50
    for command in commands:
        done = CliRunner().invoke(app, [*shlex.split(command, comments=True), "--help"])
        assert done.exit_code == 0, command


def test_every_example_of_settings_is_valid(tmp_path):
    pages = (page for page in PAGES if page not in NOT_OF_SETTINGS)
    examples = [block for page in pages for block in blocks(page, "toml")]
    assert len(examples) > 10
    for example in examples:
        (file := tmp_path / "config.toml").write_text(example)
        assert load_settings(file) != Settings()


def test_the_python_example_verifies_its_customer(recordings, monkeypatch, capsys):
    def answered(*given, challenge=Verifier.challenge):
        write_recordings(Path(), digits := challenge(*given))
        return digits

    monkeypatch.setattr(Verifier, "challenge", answered)
    exec(blocks("python", "python")[0], {})
    assert "True accept match ('phrase', 'digits')" in capsys.readouterr().out


@pytest.mark.slow
def test_the_python_example_tunes_the_home(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("callers").symlink_to(need_speech() / "phrases/arabic/a")
    exec(blocks("python", "python")[1], {})
    assert 0 <= float(capsys.readouterr().out.splitlines()[0]) < 0.05
    assert "aligned" in Home().settings.thresholds


def test_the_simulated_call_is_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*blocks("simulation", "python"), names := {})
    assert names["call"].verdict.accepted
    assert Path("call.wav").is_file()


def test_curl_enrols_and_verifies(home, recordings, tmp_path):
    need_program("curl")
    with website(home) as web:
        script = blocks("api", "sh")[0].replace("http://127.0.0.1:8427", web.url)
        answer = r'voiceline demo --recordings . --say "$(\1 | tr -dc 0-9)"'
        script = re.sub(r"(api \S+/challenge -X POST).*", answer, script)
        printed = shell(f"export no_proxy=127.0.0.1\n{script}", tmp_path)
    assert json.loads(printed.splitlines()[-1])["decision"] == "accept"
