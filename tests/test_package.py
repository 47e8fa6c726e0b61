"""The package as users install it, beside their own modules of the same names as our folders."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.rigs.needs import need, need_module, need_program
from scripts.rigs.server import PATIENCE

ROOT = Path(__file__).parents[1]
FOLDERS = "ivr", "dsp", "store", "hardware", "prompts"

PROGRAM = """
import ivr, prompts, store, voiceline
from voiceline import Customers, Home, Verifier

assert ivr.MINE and prompts.MINE and store.MINE
with Home() as home:
    Customers(home).add("007")
    digits, prompt = Verifier(home).challenge("007"), home.prompts().say(["goodbye"])
    print(voiceline.__file__, len(digits), prompt.text)
"""

OWN_ENGINE = """
from voiceline import Settings, Simulator, Speaker

with Simulator(Settings(engine="bands")) as simulator:
    simulator.enrol("007", owner := Speaker.synthetic("owner"))
    print(simulator.call("007#", owner).verdict.decision)
"""


def pip(*words):
    options = "--quiet", "--no-deps", "--no-build-isolation", "--no-index"
    subprocess.run([sys.executable, "-m", "pip", *words, *options], check=True, timeout=PATIENCE)


def from_a_wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def from_a_git_url(folder):
    need_program("git")
    need((ROOT / ".git").exists(), "a git clone")
    return f"git+{ROOT.as_uri()}"


def from_a_clone_without_links(folder):
    from_a_git_url(folder)
    clone = ["git", "clone", "--quiet", "--config", "core.symlinks=false", ROOT, folder / "clone"]
    subprocess.run(clone, check=True)
    assert (folder / "clone/src/voiceline/ivr").is_file()
    return folder / "clone"


def test_a_clone_without_links_runs_in_place(tmp_path):
    source = from_a_clone_without_links(tmp_path) / "src"
    program = "from voiceline.ivr import home; print(home.__file__)"
    env = os.environ | {"PYTHONPATH": str(source)}
    found = subprocess.check_output([sys.executable, "-c", program], env=env, text=True)
    assert found == f"{source.parent}/ivr/home.py\n"


@pytest.mark.slow
@pytest.mark.parametrize("source", [from_a_wheel, from_a_git_url, from_a_clone_without_links])
def test_one_typed_package_is_installed_and_runs_beside_a_users_modules(tmp_path, source):
    need_module("hatchling")
    site, project = tmp_path / "site", tmp_path / "project"
    pip("install", source(tmp_path), "--target", site)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "voiceline"}
    assert (site / "voiceline" / "py.typed").is_file()
    assert not [path for path in site.rglob("*") if path.is_symlink()]

    project.mkdir()
    for name in FOLDERS:
        (project / f"{name}.py").write_text("MINE = True")

    def python(*words):
        options = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *words], timeout=PATIENCE, **options)

    assert python("-c", PROGRAM) == f"{site}/voiceline/__init__.py 5 Goodbye.\n"
    if source is from_a_wheel:  # once is enough, since it compiles every kernel
        assert "verdict    accept" in python("-m", "voiceline", "demo")
        examples = shutil.copytree(ROOT / "examples" / "simulation", project / "examples")
        assert "ok" in python("-m", "voiceline", "simulate", *examples.glob("*.toml"))
        assert "2 passed" in python("-m", "pytest", examples)
        pip("install", ROOT / "examples" / "engine", "--target", site)
        assert python("-c", OWN_ENGINE) == "accept\n"
