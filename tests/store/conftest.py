import pytest

from scripts.rigs.voices import synthetic
from tests.helpers import phone
from voiceline import Customers
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed


@pytest.fixture
def used(verifier, home):
    """A home whose one customer has a voiceprint, a recorded call and a new code."""
    home.settings = changed(home.settings, record_calls=True, challenge=False)
    assert phone(Service(home), "007#", synthetic("owner")[5]).accepted
    Customers(home).new_code("007")
    return home
