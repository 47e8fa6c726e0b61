import os
import resource
import shutil
import time
from types import SimpleNamespace

import pytest

from tests.helpers import on_both_databases, voiceline
from tests.store.rows import (
    accepts,
    claim,
    enrol,
    enrolment,
    fill,
    killed_at,
    on_disk,
    sealed_values,
    unsealed,
)
from voiceline import Customers, Home, Settings, StoreError
from voiceline.ivr.admin.backup import back_up, restore, rotate_key
from voiceline.store import rotation
from voiceline.store.vault import Vault


@on_both_databases
def test_a_new_key_seals_everything_and_a_running_node_follows(used, tmp_path):
    fill(used, "1")
    back_up(used, tmp_path / "backup")
    before, old_key = sealed_values(used), used.key_file.read_text()
    with Home(used.path) as operator:
        rotate_key(operator)
    assert not set(before) & set(sealed_values(used))
    assert not on_disk(used, before)
    assert accepts(used)

    new_key = used.key_file.read_text().removeprefix(old_key)
    (tmp_path / "old key").write_text(old_key)
    used.key_file.write_text(new_key)
    used.close()
    assert len(Customers(used).export("007")["recordings"]) == 1
    restore(used, tmp_path / "backup", tmp_path / "old key", replace=True)
    assert used.key_file.read_text() == new_key
    assert accepts(used, take=7)


def check_that_no_key_misleads(home, saved_key, contents, tmp_path):
    """A later backup opens with the key that was saved, and the store with the file's last line."""
    home.close()
    back_up(home, tmp_path / "later")
    (tmp_path / "saved").write_text(saved_key)
    with Home(tmp_path / "new", Settings()) as new:
        restore(new, tmp_path / "later", tmp_path / "saved")
        assert unsealed(new) == contents | {"challenges": []}
    for _ in range(2):  # before and after a second try
        home.close()
        home.key_file.write_text(home.key_file.read_text().split()[-1])
        assert unsealed(home) == contents
        rotate_key(home)
    assert saved_key.strip() not in home.key_file.read_text()


@on_both_databases
@pytest.mark.parametrize(
    ("moment", "call", "keys"),
    [
        ("voiceline.store.rotation._reseal_batch", 6, 1),
        ("os.fsync", 1, 1),  # of the key file
        ("os.fsync", 2, 2),  # of its folder, just before the last commit
    ],
)
def test_a_killed_rotation_leaves_no_key_that_misleads(home, tmp_path, moment, call, keys):
    fill(home, "1")
    saved_key = home.key_file.read_text()
    killed_at(moment, "rotate-key", call=call)
    assert len(home.store.keys.vaults()) == keys
    enrol(home, "2")
    assert (enrolment(home, "1"), enrolment(home, "2")) == (("first",) * 3,) * 2
    check_that_no_key_misleads(home, saved_key, unsealed(home), tmp_path)


def test_a_rotation_that_fills_the_disk_leaves_the_key_file_alone(used, tmp_path):
    saved_key, contents = used.key_file.read_text(), unsealed(used)
    used.close()
    limit = resource.RLIMIT_FSIZE, (40 * 1024, 40 * 1024)
    result = voiceline("rotate-key", preexec_fn=lambda: resource.setrlimit(*limit))
    assert (result.returncode, "must be run again" in result.stderr) == (3, True)
    assert used.key_file.read_text() == saved_key
    check_that_no_key_misleads(used, saved_key, contents, tmp_path)


def test_an_unused_key_that_release_0_1_0_left_does_no_harm(home, tmp_path):
    fill(home, "1")
    (tmp_path / "saved").write_text(home.key_file.read_text())
    home.store.keys.add(Vault.new())
    home.close()
    back_up(home, tmp_path / "later")
    with Home(tmp_path / "new") as new:
        restore(new, tmp_path / "later", tmp_path / "saved")
        rotate_key(home)
        home.close()
        home.key_file.write_text(home.key_file.read_text().split()[-1])
        assert unsealed(new) == unsealed(home) | {"challenges": []}


@on_both_databases
def test_another_node_reads_and_writes_between_the_batches_of_a_rotation(
    home, tmp_path, monkeypatch
):
    for id in "123":
        fill(home, id)
    (tmp_path / "node").mkdir()
    shutil.copy(home.key_file, tmp_path / "node")
    pauses = []
    with Home(tmp_path / "node", clock=home.now) as node:
        node.database_file = home.database_file

        def work(seconds):
            claim(node, "1", f"call {len(pauses)}")
            pauses.append(unsealed(node))

        monkeypatch.setattr(rotation, "BATCH_BYTES", 1)
        monkeypatch.setattr(rotation, "time", SimpleNamespace(monotonic=time.monotonic, sleep=work))
        rotate_key(home)
        with pytest.raises(StoreError, match="wrong key"):
            unsealed(node)
    assert len(pauses) >= 3 * len(unsealed(home))
    home.close()
    home.key_file.write_text(home.key_file.read_text().split()[-1])
    assert unsealed(home) == pauses[-1]


def test_of_two_rotations_at_once_the_slower_adds_no_key(home, monkeypatch):
    def overtake(seconds):
        monkeypatch.setattr(rotation, "time", time)
        rotate_key(home), rotate_key(home)

    fill(home, "1")
    contents = unsealed(home)
    monkeypatch.setattr(rotation, "time", SimpleNamespace(monotonic=time.monotonic, sleep=overtake))
    with pytest.raises(StoreError, match="another rotation"):
        rotate_key(home)
    assert (len(home.store.keys.vaults()), unsealed(home)) == (3, contents)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make files for another user")
def test_what_root_makes_in_a_home_belongs_to_its_owner(home):
    home.path.mkdir()
    os.chown(home.path, 1234, 5678)
    for job in lambda home: None, rotate_key:
        job(home)
        Customers(home).search()
        files = {path.name: path.stat() for path in home.path.iterdir()}
        assert len(files) == 4
        assert {(s.st_uid, s.st_gid, s.st_mode & 0o777) for s in files.values()} == {
            (1234, 5678, 0o600)
        }
