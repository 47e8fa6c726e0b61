"""docs/tutorial.md, followed from an empty folder."""

import shutil
import tomllib

import pytest

from scripts.rigs.needs import need_speech
from tests.helpers import blocks, shell


@pytest.mark.slow
def test_the_tutorial_leads_from_a_scripted_call_to_a_tuned_threshold(tmp_path):
    for take in need_speech().glob("phrases/arabic/a/s0[1-9]-0[1-6].flac"):
        (folder := tmp_path / "callers" / take.name[:3]).mkdir(parents=True, exist_ok=True)
        shutil.copy(take, folder)
    (tmp_path / "first.toml").write_text(*blocks("tutorial", "toml"))

    printed = shell("".join(blocks("tutorial", "sh")), tmp_path)

    assert [said for said in blocks("tutorial", "text") if said.strip() not in printed] == []
    assert (tmp_path / "stranger.html").is_file()
    assert "aligned" in tomllib.loads((tmp_path / "home/config.toml").read_text())["threshold"]
    last = 'VOICELINE_HOME="$PWD/home" voiceline explain calls/first-3.wav'
    assert "007: Accepted." in shell(last, tmp_path)
