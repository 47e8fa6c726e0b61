import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest

from voiceline.dsp import jit

MODULES = {
    "__init__": "",
    "constants": "GAIN = 2",
    "between": "from voiceline.constants import GAIN",
    "unrelated": "",
    "kernels": "from voiceline import between\nfrom voiceline.jit import kernel\n"
    "@kernel\ndef inner(): return between.GAIN\n@kernel\ndef gain(): return inner()",
    "jit": Path(jit.__file__).read_text(),
}
PROGRAM = """
from voiceline import unrelated
from voiceline.kernels import gain
print(gain(), "cached" if gain.stats.cache_hits else "compiled")
"""


def start(folder, program=PROGRAM, **modules):
    (folder / "voiceline").mkdir(exist_ok=True)
    for name, source in modules.items():
        (folder / f"voiceline/{name}.py").write_text(source)
    command = [sys.executable, "-B", "-c", program]
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    return subprocess.Popen(command, cwd=folder, env=env, text=True, stdout=PIPE, stderr=STDOUT)


def said(process):
    return process.communicate()[0].strip()


@pytest.mark.slow
def test_only_a_run_that_compiles_says_so_in_its_log(tmp_path):
    logged = f"import logging; logging.basicConfig(level='INFO'){PROGRAM}"
    assert "compiling numerical code" in said(start(tmp_path, logged, **MODULES))
    assert said(start(tmp_path, logged)) == "2 cached"


def test_a_program_with_numba_code_of_its_own_keeps_its_cache_and_its_log(tmp_path):
    own = "import numba\n@numba.njit(cache=True)\ndef one(): return 1"
    (tmp_path / "own.py").write_text(own)
    program = "import logging, voiceline.kernels, own; logging.basicConfig(level='INFO')\n"
    program += "own.one(); print(own.one.stats.cache_path)"
    assert Path(said(start(tmp_path, program, **MODULES))).parent == tmp_path / "cache"


@pytest.mark.slow
def test_only_the_folders_that_have_long_been_unused_are_removed(tmp_path):
    said(start(tmp_path, **MODULES))
    folders = tmp_path / "cache/voiceline-kernels"
    (own,) = folders.iterdir()
    for name in "old", "recent":
        (folders / name).mkdir()
    for folder in own, folders / "old":
        os.utime(folder, (0, 0))
    assert said(start(tmp_path)) == "2 cached"
    assert {*folders.iterdir()} == {own, folders / "recent"}


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_gives_way_to_another_that_is_never_stale(tmp_path):
    (tmp_path / "cache").touch()
    assert said(start(tmp_path, **MODULES)) == "2 compiled"
    assert said(start(tmp_path)) == "2 cached"
    assert said(start(tmp_path, constants="GAIN = 3")) == "3 compiled"


@pytest.mark.slow
def test_a_kernel_is_compiled_again_only_when_a_module_that_it_depends_on_changes(tmp_path):
    def run_with(**modules):
        return said(start(tmp_path, **modules))

    assert run_with(**MODULES) == "2 compiled"
    assert run_with(unrelated="GAIN = 4") == "2 cached"
    assert run_with(constants="GAIN = 3") == "3 compiled"
