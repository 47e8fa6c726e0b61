"""The project is on no package index, so installing it by name would fetch a stranger's package."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BY_NAME = re.compile(
    r"""voiceline\[|(?:(?:pipx?3?|uv tool) install|uv add|uvx|pipx run)(?: +-\S+)* +["'`]?"""
    r"voiceline(?![-/\w]|\S* @ )"
)


@pytest.mark.parametrize(
    ("command", "by_name"),
    [
        ("pip install 'voiceline[sip]'", True),
        ("python -m pip install -U voiceline", True),
        ("uv tool install voiceline==0.1.0", True),
        ('pip install ".[sip]"', False),
        ("pip install voiceline-0.1.0-py3-none-any.whl", False),
    ],
)
def test_an_install_by_name_is_recognised(command, by_name):
    assert bool(BY_NAME.search(command)) == by_name


def test_no_page_or_message_says_to_install_by_name():
    listing = ["git", "grep", "-Il", "voiceline", "--", ":!tests"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert "README.md" in names
    assert [name for name in names if BY_NAME.search((ROOT / name).read_text())] == []
