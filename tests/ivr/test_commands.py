import json
import subprocess
import sys

import pytest
import soundfile
from typer.main import get_command

from scripts.rigs.voices import saved, synthetic
from tests.helpers import COMMAND, PATIENCE, dump, voiceline
from voiceline import Customers, replay
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.ivr.cli.app import app


@pytest.fixture
def owner(tmp_path):
    return [saved(tmp_path / f"owner {n}.wav", take) for n, take in enumerate(synthetic("owner"))]


@pytest.fixture
def stranger(tmp_path):
    return saved(tmp_path / "stranger.wav", synthetic("stranger")[0])


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.slow
def test_the_demo_decides_five_calls_and_saves_them(home, tmp_path):
    result = voiceline("demo", "--save", tmp_path / "calls")
    words = [line.split() for line in result.stdout.splitlines()]
    verdicts = [line[1] for line in words if line[:1] == ["verdict"]]
    assert verdicts == ["enrolled", "accept", "reject", "reject", "accept"]
    assert "reject (wrong digits)" in result.stdout
    assert "retry: too loud" in result.stdout
    assert "synthetic" in result.stdout
    assert not home.path.exists()
    assert replay(home, tmp_path / "calls" / "2-owner.wav").customer == "1976"


@pytest.mark.slow
def test_enrol_and_verify_give_the_documented_json_and_statuses(owner, stranger):
    assert voiceline("enrol", "007", *owner[:5]).returncode == 0
    claims = [("007", owner[5]), ("007", stranger), ("7", owner[6])]
    results = [voiceline("verify", *claim, "--json") for claim in claims]
    assert [result.returncode for result in results] == [0, 1, 1]
    verdicts = [json.loads(result.stdout) for result in results]
    assert [(v["customer"], v["decision"], v["reason"], type(v["score"])) for v in verdicts] == [
        ("007", "accept", "match", float),
        ("007", "reject", "mismatch", float),
        ("7", "reject", "unknown_customer", type(None)),
    ]
    logged = [json.loads(line) for line in voiceline("calls", "--json").stdout.splitlines()]
    assert logged == verdicts[::-1]


@pytest.mark.slow
def test_bad_input_gets_one_line_and_changes_nothing(verifier, home, owner, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "words.wav").write_text("not audio at all " * 20)
    before = dump(home)
    for cause, *command in [
        ("missing.wav", "verify", "007", tmp_path / "missing.wav"),
        ("empty", "verify", "007", tmp_path / "empty.wav"),
        ("words.wav", "enrol", "8", *owner[:2], tmp_path / "words.wav"),
        ("words.wav", "replay", tmp_path / "words.wav"),
        ("an ID is", "customer", "add", "12/a"),
        ("already exists", "customer", "add", "007"),
        ("no customer 9", "customer", "delete", "9"),
        ("engine must be", "demo", "--engine", "steam"),
        ("host:port", "serve", "--sip", "nowhere"),
    ]:
        assert cause in refusal(voiceline(*command))
    assert dump(home) == before


@pytest.mark.parametrize(
    ("setting", "cause"),
    [('strictness = "lax"', "strictness"), ("phrse = 1", "phrse"), ("max_calls =", "line 1")],
)
def test_a_bad_setting_is_named(home_folder, setting, cause):
    home_folder.mkdir()
    (home_folder / "config.toml").write_text(setting + "\n")
    assert cause in refusal(voiceline("customer", "list"))


@pytest.mark.slow
def test_a_piped_command_says_on_stderr_that_it_is_compiling(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    write_audio(keys := tmp_path / "keys.wav", key_tones("42"))
    command = [*COMMAND, "dtmf", keys]
    cold, warm = (
        subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE) for _ in range(2)
    )
    assert cold.stderr.startswith("compiling numerical code")
    assert (cold.stdout, warm.stdout, warm.stderr) == ("42\n", "42\n", "")


@pytest.mark.slow
def test_a_lost_key_is_a_fault_for_verify_and_doctor(verifier, home, owner):
    result = voiceline("doctor")
    assert (result.returncode, "\nwarn  factors: 1 has no digits" in result.stdout) == (0, True)
    home.key_file.unlink()
    result = voiceline("verify", "007", owner[5])
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (3, "", 1)
    result = voiceline("doctor")
    assert result.returncode == 3
    assert "FAIL  store" in result.stdout


@pytest.mark.slow
def test_a_customers_life_on_the_command_line():
    code = voiceline("customer", "add", "007", "--name", "[red]\tdesk").stdout.strip()
    assert (len(code), code.isdigit()) == (8, True)
    assert (
        "007  not enrolled  -        0         -              -      [red]\\tdesk"
        in voiceline("customer", "list").stdout
    )
    assert voiceline("customer", "reset", "007").stdout.strip() != code
    assert json.loads(voiceline("customer", "show", "007", "--json").stdout)["id"] == "007"
    assert voiceline("customer", "delete", "007").returncode == 0
    assert voiceline("customer", "list", "--json").stdout == ""
    actions = [line.split()[3] for line in voiceline("audit").stdout.splitlines()[1:]]
    assert actions == ["delete", "reset", "add"]


def test_an_export_imports_whole_and_a_bad_row_imports_nothing(home, tmp_path):
    Customers(home).add("007", "=1+1", 'two\nlines, "quoted"')
    listed = voiceline("customer", "export").stdout
    assert ",'=1+1," in listed
    before = Customers(home).show("007")[:3]
    Customers(home).delete("007")
    (tmp_path / "bad.csv").write_text(listed + "1.23E+11,,\n")
    assert "bad.csv, line 4" in refusal(voiceline("customer", "import", tmp_path / "bad.csv"))
    assert Customers(home).search() == []
    (tmp_path / "good.csv").write_text(listed)
    assert voiceline("customer", "import", tmp_path / "good.csv").returncode == 0
    assert Customers(home).show("007")[:3] == before


@pytest.mark.slow
def test_score_decides_as_verify_does_and_leaves_the_home_alone(owner, stranger, tmp_path, home):
    write_audio(tmp_path / "silent.wav", silence(2))
    enrol, trials, out = (tmp_path / f"{name}.csv" for name in ("enrol", "trials", "scores"))
    enrol.write_text("customer,file\n" + "".join(f"007,{path.name}\n" for path in owner[:5]))
    trials.write_text(f"customer,file\n007,{stranger}\n007,silent.wav\n007,{owner[5].name}\n")
    assert voiceline("score", "--enrol", enrol, "--trials", trials, "--out", out).returncode == 0
    assert not home.path.exists()

    voiceline("enrol", "007", *owner[:5])
    first, last = (
        json.loads(voiceline("verify", "007", f, "--json").stdout) for f in (stranger, owner[5])
    )
    assert out.read_text().splitlines() == [
        "customer,file,score,decision",
        f"007,{stranger},{first['score']},reject",
        "007,silent.wav,,retry",
        f"007,{owner[5].name},{last['score']},accept",
    ]


def test_dtmf_prints_the_keys_of_either_channel(tmp_path):
    keys = key_tones("0123456789*#ABCD")
    soundfile.write(tmp_path / "keys.flac", list(zip(0 * keys, keys, strict=True)), RATE)
    assert voiceline("dtmf", tmp_path / "keys.flac").stdout == "0123456789*#ABCD\n"


@pytest.mark.parametrize("group", [[], ["customer"], ["group"], ["prompts"], ["token"]])
def test_no_summary_in_a_list_of_commands_is_cut_short(group):
    _, summaries = voiceline(*group, "--help").stdout.split("Options:")
    assert "..." not in summaries


def test_the_quick_commands_import_nothing_slow(home):
    Customers(home).add("1")
    for command in ["--help"], ["customer", "list"]:
        run = [sys.executable, "-X", "importtime", "-m", "voiceline", *command]
        report = subprocess.run(run, capture_output=True, text=True, check=True).stderr
        imported = {line.split("|")[-1].strip() for line in report.splitlines()}
        assert "typer" in imported
        assert not imported & {"numpy", "numba", "alembic", "fastapi", "cryptography"}
    run = [sys.executable, "-X", "importtime", "-m", "voiceline", "challenge", "1"]
    assert "numba" not in subprocess.run(run, capture_output=True, text=True, check=True).stderr


def test_the_help_lists_each_command_once_under_a_heading():
    _, _, _, *sections = voiceline("--help").stdout.split("\n\n")
    listed = {heading: rows for heading, *rows in map(str.splitlines, sections)}
    names = [row.split()[0] for rows in listed.values() for row in rows]
    assert sorted(names) == sorted(get_command(app).commands)
    assert listed["Look after the store:"][0].split()[0] == "backup"
