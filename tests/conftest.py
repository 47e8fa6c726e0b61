import gc
import os
import random
import shutil
from functools import cached_property

import pytest
from hypothesis import HealthCheck, settings

from scripts.rigs import voices
from scripts.rigs.postgres import postgres_server
from tests.helpers import Clock
from voiceline.ivr.home import Home
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.verifier import Verifier

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # collecting after every 700 objects takes a tenth of the tests' time


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow and real-time tests too")


def pytest_runtest_setup(item):
    is_slow = item.get_closest_marker("slow") or item.get_closest_marker("realtime")
    if is_slow and not (item.config.getoption("--all") or os.environ.get("CI")):
        pytest.skip("slow, so it runs only in CI or with --all")


@pytest.fixture(autouse=True)
def home_folder(request, tmp_path, monkeypatch):
    """Every test, and every process that it starts, has a home of its own."""
    for name in [name for name in os.environ if name.startswith("VOICELINE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VOICELINE_HOME", str(tmp_path / "home"))
    for mark in reversed(list(request.node.iter_markers("settings"))):
        for name, value in mark.kwargs.items():
            monkeypatch.setenv(f"VOICELINE_{name.upper()}", str(value).lower())
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def seeded_digits(monkeypatch):
    """Each test is asked for the same digits on every run. So is each `COMMAND` that it starts."""
    monkeypatch.setattr("voiceline.ivr.verification.digits._random", random.Random(0))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def new_postgres_database():
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture
def database(request, monkeypatch):
    """SQLite, unless a test is marked with `tests.helpers.on_both_databases`."""
    name = getattr(request, "param", "sqlite")
    if name == "postgresql":
        url = request.getfixturevalue("new_postgres_database")()
        monkeypatch.setenv("VOICELINE_DATABASE_URL", url)
    return name


@pytest.fixture(scope="session")
def new_store(tmp_path_factory):
    """A folder with an empty store and its key, which are much quicker to copy than to make."""
    with Home(tmp_path_factory.mktemp("new") / "home", Settings()) as home:
        assert home.store
    return home.path


@pytest.fixture
def home(home_folder, clock, database, new_store):
    class QuickHome(Home):
        @cached_property
        def store(self):
            if not self.settings.database_url and not self.path.exists():
                shutil.copytree(new_store, self.path)
            return super().store

    with QuickHome(home_folder, clock=clock) as home:
        yield home


@pytest.fixture
def verifier(home):
    """With the synthetic owner enrolled as 007 from their first five takes."""
    verifier = Verifier(home)
    verifier.enrol("007", [voices.audio(take) for take in voices.synthetic("owner")[:5]])
    return verifier
