"""Things outside the checkout. A test that lacks one skips, except in CI, where it fails."""

import importlib.util
import os
import shutil
from pathlib import Path
from unittest import SkipTest

SHARED = Path(__file__).parents[3] / "shared"


def need(present, what):
    if not present:
        raise (LookupError if os.environ.get("CI") else SkipTest)(f"needs {what}")
    return present


def need_program(name):
    return need(shutil.which(name), f"the program {name}")


def need_module(name):
    need(importlib.util.find_spec(name), f"the Python package {name}")
    return importlib.import_module(name)


def need_speech():
    """The folder of real speech and its benchmark."""
    return _need_shared("speech")


def need_digits():
    """The folder of real spoken digits and their benchmark."""
    return _need_shared("digits")


def need_voices():
    """The folder of many more speakers."""
    return _need_shared("voices")


def _need_shared(name):
    if not SHARED.is_dir():  # nothing can install the corpora, so even CI may lack them
        raise SkipTest("needs the corpora in ../shared")
    need((SHARED / name).is_dir(), f"the corpus in ../shared/{name}")
    return SHARED / name
