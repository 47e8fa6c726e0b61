import pytest

from tests.helpers import PATIENCE
from tests.web.website import website


@pytest.fixture
def web(home, monkeypatch):
    monkeypatch.setattr(
        "voiceline.ivr.calls.call.STALL", PATIENCE
    )  # a busy machine is not a dead line
    with website(home) as web:
        yield web
