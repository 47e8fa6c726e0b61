"""What a backup holds besides the store: the settings, the prompts and the speaker model."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import voiceline
from tests.ivr.test_fused import calibrated
from voiceline import FaultError, Home, Verifier
from voiceline.ivr.admin.backup import back_up, restore, rotate_key
from voiceline.ivr.admin.doctor import examine
from voiceline.prompts.texts import SHIPPED

SECRET = "open sesame, said nobody"
CONFIG = f'engine = "fused"\nmodel = "models/toy.onnx"\n[sip]\npassword = "{SECRET}"\n'
FILES = [
    "config.toml",
    "models/toy.onnx",
    "models/toy.onnx.calibration.json",
    "prompts/en/welcome.wav",
]


@pytest.fixture
def site(home_folder, tmp_path):
    """A home with settings, a prompt and a model of its own, and its backup in `tmp_path`."""
    for folder in "models", "prompts/en":
        (home_folder / folder).mkdir(parents=True)
    (home_folder / "config.toml").write_text(CONFIG)
    (home_folder / "codes.xlsx").write_text("no part of the installation")
    calibrated(home_folder / "models/toy.onnx")
    shutil.copy(SHIPPED / "en/goodbye.wav", home_folder / "prompts/en/welcome.wav")
    with Home() as home:
        Verifier(home).enrol("7", [audio(take) for take in synthetic("owner")[:5]])
        back_up(home, tmp_path / "backup")
        yield home


def into_new(tmp_path, key, backup="backup"):
    with Home(tmp_path / "new") as new:
        return restore(new, tmp_path / backup, key)


def test_one_backup_and_the_key_bring_back_the_whole_home(site, tmp_path):
    rotate_key(site)
    key, before = shutil.copy(site.key_file, tmp_path), site.path.rename(tmp_path / "lost")
    result = voiceline("restore", tmp_path / "backup", "--key", key)
    assert "files: config.toml, and 3 more" in result.stdout, result.stderr
    assert site.key_file.read_bytes() != Path(key).read_bytes()
    assert f"keep a copy of {site.key_file}" in result.stdout
    assert not (site.path / "codes.xlsx").exists()
    for name in FILES:
        assert (site.path / name).read_bytes() == (before / name).read_bytes()
        assert (site.path / name).stat().st_mode & 0o077 == 0
    with Home() as new:
        assert all(finding.ok for finding in examine(new))
        assert Verifier(new).verify("7", audio(synthetic("owner")[5])).accepted
    assert SECRET.encode() not in (tmp_path / "backup").read_bytes()


def test_a_home_in_use_gets_missing_files_and_keeps_changed_ones(site, tmp_path):
    site.config_file.write_text(changed := f"pin = true\n{CONFIG}")
    shutil.rmtree(site.prompts_folder)
    done = restore(site, tmp_path / "backup", replace=True)
    assert (done.files, done.differing_files) == (["prompts/en/welcome.wav"], ["config.toml"])
    assert [file.read_text() for file in site.path.glob("config.toml*")] == [changed]


def test_a_new_home_keeps_its_own_settings_and_gets_the_backups_beside_them(site, tmp_path):
    (new := tmp_path / "new").mkdir()
    (new / "config.toml").write_text("pin = true")
    assert into_new(tmp_path, site.key_file).differing_files == ["config.toml"]
    assert [file.read_text() for file in sorted(new.glob("config.toml*"))] == ["pin = true", CONFIG]


@pytest.mark.parametrize("start", ["", "\ufeff", "pin = true\r\n  "])
def test_a_restored_home_uses_the_database_that_it_was_restored_to(
    home_folder, new_postgres_database, tmp_path, caplog, start
):
    home_folder.mkdir()
    config = f'{start}database_url = "{new_postgres_database()}"\nadapt = false\n'
    (home_folder / "config.toml").write_text(config)
    with Home() as home:
        back_up(home, tmp_path / "backup")
    into_new(tmp_path, home.key_file)
    settings = Home(tmp_path / "new").settings
    assert (settings.database_url, settings.adapt) == (None, False)
    assert "database_url is commented out" in caplog.text


def test_what_lies_outside_the_home_is_named_and_left_out(home_folder, tmp_path, caplog):
    for folder in home_folder, tmp_path / "voices":
        folder.mkdir()
    model = calibrated(tmp_path / "toy.onnx")
    (home_folder / "config.toml").write_text('model = "../toy.onnx"\nprompts = "../voices"')
    with Home() as home:
        back_up(home, tmp_path / "backup")
    for path in model, f"{model}.calibration.json", tmp_path / "voices":
        assert f"does not hold {path}, which is outside" in caplog.text
    assert into_new(tmp_path, home.key_file).files == ["config.toml"]


def test_a_file_that_was_altered_or_renamed_in_the_backup_is_not_written(site, tmp_path, caplog):
    with closing(sqlite3.connect(tmp_path / "backup")) as backup, backup:
        backup.execute("UPDATE files SET sealed = zeroblob(99) WHERE name = 'config.toml'")
        backup.execute("UPDATE files SET name = 'other.wav' WHERE name LIKE '%.wav'")
    assert into_new(tmp_path, site.key_file).files == FILES[1:3]
    assert caplog.text.count("is damaged") == 2


def test_a_restore_that_cannot_write_a_file_can_be_finished_later(site, tmp_path):
    (new := tmp_path / "new").mkdir()
    (new / "prompts").touch()
    with pytest.raises(FaultError, match=r"welcome\.wav: .*--replace"):
        into_new(tmp_path, site.key_file)
    (new / "prompts").unlink()
    with Home(new) as home:
        assert restore(home, tmp_path / "backup", site.key_file, replace=True).files == FILES[3:]


@pytest.mark.parametrize("format", [1, 2])
def test_a_backup_of_an_earlier_format_has_no_files_and_restores(tmp_path, format):
    old = shutil.copytree(Path(__file__).with_name(f"format-{format}"), tmp_path / "old")
    done = into_new(tmp_path, old / "key", old / "voiceline.sqlite")
    assert (done.whole, bool(done.brought_back), done.files) == (True, True, [])
