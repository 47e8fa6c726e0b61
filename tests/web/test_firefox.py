"""A call from Firefox, whose microphone and loudspeaker are those of a real PulseAudio."""

import pytest

from scripts.rigs.voices import CLEAR_SPEAKER, Person, by_ear
from tests.hardware.pulse import pulse_room
from tests.web.firefox import ENTER, firefox

pytestmark = pytest.mark.realtime

DEVICES = {"PULSE_SOURCE": "microphone.monitor", "PULSE_SINK": "speaker"}


def test_a_customer_is_verified_by_phrase_and_digits_in_firefox(web, tmp_path):
    owner = Person.real(CLEAR_SPEAKER)
    owner.enrol(web.service.verifier, "042")
    with pulse_room() as room, firefox(tmp_path / "profile", room.env | DEVICES) as page:
        room.speak_after_tones(by_ear(owner.say))
        page.open(web.link())
        page.click("main button")
        page.wait_for(".caption", "Press Call")
        page.click(".hook")
        page.wait_for(".caption", "Key your I.D.")
        page.type(f"042{ENTER}")
        page.wait_for(".result strong")
        assert page.text(".result strong") == "Verified", page.text(".result")
    (verdict,) = web.api().get("/api/calls").json()
    assert (verdict["customer"], verdict["factors"]) == ("042", ["phrase", "digits"])
