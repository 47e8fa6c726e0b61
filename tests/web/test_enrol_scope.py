"""The token that an app's server holds in order to enrol its users."""

from scripts.rigs import voices
from tests.web.website import wav
from voiceline.ivr.admin.customers import Customers


def test_it_enrols_a_newcomer_and_puts_no_voice_on_an_id_that_exists(web):
    app, customers = web.api("enrol"), Customers(web.home)
    takes = [("takes", wav(take)) for take in voices.synthetic("owner")[:3]]
    customers.add("008", "Waiting for their code")
    assert app.post("/api/customers/007/enrol", files=takes).json()["status"] == "enrolled"
    before = customers.search()
    for id in "007", "008":
        assert app.post(f"/api/customers/{id}/enrol?replace=true", files=takes).status_code == 409
    for action in "reset", "code", "challenge":
        assert app.post(f"/api/customers/007/{action}").status_code == 403
    assert customers.search() == before
