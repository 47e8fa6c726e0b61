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
    if not SHARED.is_dir():  # nothing can install the corpora, so even CI may lack them
        raise SkipTest("needs the corpora in ../shared")
    need((SHARED / "speech").is_dir(), "the speech corpus in ../shared/speech")
    return SHARED / "speech"


def need_digits():
    """The folder of real spoken digits and their benchmark."""
    need((SHARED / "digits").is_dir(), "the spoken digits in ../shared/digits")
    return SHARED / "digits"
