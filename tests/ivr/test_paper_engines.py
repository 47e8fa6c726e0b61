import pytest

from scripts.rigs import voices
from tests.helpers import phone
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.service import Service
from voiceline.ivr.home import Home


@pytest.mark.settings(challenge=False, pin=False)
@pytest.mark.parametrize("engine", ["furui", "rosenberg"])
def test_a_caller_enrols_and_is_verified_by_telephone(engine, home_folder, monkeypatch):
    monkeypatch.setenv("VOICELINE_ENGINE", engine)
    owner, stranger = voices.real(12, "fudan/mandarin"), voices.real(4, "fudan/mandarin")
    with Home(home_folder) as home:
        service = Service(home)
        code = Customers(home).add("42").digits
        assert phone(service, "*", "42#", f"{code}#", "1", *owner[:5]).decision == "enrolled"
        assert phone(service, "42#", *owner[5:7]).decision == "accept"
        assert phone(service, "42#", *stranger[5:7]).decision == "reject"
