"""Calls in a second language, and the menu. "Spanish" here is English at another speed."""

import asyncio
import io

import numpy as np
import pytest
from rich.console import Console

from scripts.rigs.modem import rigged, run
from scripts.rigs.voices import synthetic
from tests.helpers import ENROLMENT_DIGITS, enrol_with_digits, record_language, voiceline
from tests.ivr.test_dialogue import after
from tests.ivr.test_transfers import Switchboard
from voiceline import Customers, replay
from voiceline.dsp.files import write_audio
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.routes import Route
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.messages import Cue, Left, Reply, TimedOut
from voiceline.ivr.dialogue.table import Plan, State
from voiceline.ivr.kiosk.scene import scene_of, welcome
from voiceline.ivr.kiosk.screen import draw
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.digits import prompted_digits
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.prompts.catalogue import shipped
from voiceline.prompts.language import stamp
from voiceline.prompts.texts import shipped_texts
from voiceline.store import recordings

MENU = Plan(languages=("es", "en"))
OFFER = "Para español, pulse 1. For English, press 2"


@pytest.fixture
def bilingual(home):
    record_language(home, "es")
    home.settings = changed(home.settings, language=MENU.languages)
    return home


def owner(take):
    return synthetic("owner")[take]


def call(service, *moves, **line):
    """What the caller was told, and the verdict."""
    line = Switchboard(service.home, moves, **{"routes": ()} | line)
    verdict = asyncio.run(service.answer(line))
    return line.said, verdict


@pytest.mark.parametrize(
    ("events", "language"),
    [(["1"], "es"), (["2"], "en"), (["*#903A2"], "en"), ([TimedOut(), TimedOut()], "es")],
)
def test_the_menu_takes_only_the_keys_that_it_offers_and_silence_gets_the_first(events, language):
    dialogue = after(*events, plan=MENU)
    assert (dialogue.language, dialogue.step.say) == (language, ("welcome", "ask_id"))
    assert after(*events, "007#", plan=MENU).customer == "007"


def test_the_menu_is_repeated_once_and_handles_a_hang_up_and_a_fault():
    assert after(TimedOut(), plan=MENU).step == after(plan=MENU).step
    for event in Left(), Reply(Cue.FAULT):
        assert after(event, plan=MENU).state is State.DONE


def test_a_caller_types_ahead_of_the_menu_and_answers_digits_in_either_language(bilingual):
    service = Service(bilingual)
    enrol_with_digits(bilingual, "007", digits := digit_speaker("owner", service.prompts))
    for key, take, ending in ("1", 5, "verificada. Adiós."), ("2", 6, "verified. Goodbye."):
        said, verdict = call(service, f"{key}007#", owner(take), digits)
        assert (verdict.customer, verdict.factors) == ("007", ("phrase", "digits"))
        assert said.startswith(OFFER)
        assert said.endswith(ending)


def test_a_lines_own_language_comes_before_the_services(bilingual, tmp_path):
    service, captions = Service(bilingual), []

    async def main():
        async with rigged(service, tmp_path / "modem", language="en") as rig:
            service.watchers.append(lambda call: captions.append(call.caption))
            await rig.phone(None)

    run(main())
    assert captions[0].startswith("Voice check.")


def test_zero_reaches_a_person_at_the_menu_and_after_it(bilingual):
    service = Service(bilingual)
    for keys, ending in ("0", "Espere, por favor."), ("20#", "press zero. Please hold."):
        said, verdict = call(service, keys, routes=[Route.HELP])
        assert (verdict.reason, verdict.transfer) == ("asked_for_help", "done")
        assert said.endswith(ending)


@pytest.mark.settings(challenge=False)
def test_everyone_who_is_not_accepted_hears_the_same_spanish_call(verifier, bilingual):
    Customers(bilingual).add("008")
    service = Service(bilingual)
    calls = [call(service, f"1{id}#", *synthetic("stranger")) for id in ("007", "008", "009")]
    assert len({verdict.reason for _, verdict in calls}) == 3
    (said,) = {said for said, _ in calls}
    assert said.endswith("no se ha podido verificar su voz. Adiós.")
    assert "Diga: We were away a year ago." in said


@pytest.mark.settings(challenge=False, pin=False)
def test_a_caller_is_never_asked_for_the_phrase_of_a_language_they_did_not_enrol_in(bilingual):
    write_audio(bilingual.prompts_folder / "es" / "phrase.wav", shipped("goodbye"))
    bilingual.settings = changed(bilingual.settings, phrases={"es": "Mi voz es mi llave"})
    service, code = Service(bilingual), Customers(bilingual).add("42").digits
    said, verdict = call(service, f"1*42#{code}#1", *synthetic("owner")[:5])
    assert verdict.decision == "enrolled"
    assert "Diga: Mi voz es mi llave." in said
    assert Customers(bilingual).show("42").phrase == "Mi voz es mi llave"

    assert call(service, "242#", None)[0].endswith("Say your pass phrase.")
    for language, asked in ("en", "Say your pass phrase."), ("es", "Diga: Mi voz es mi llave."):
        bilingual.settings = changed(bilingual.settings, language=language)
        assert call(Service(bilingual), "42#", None)[0].endswith(asked)


@pytest.mark.slow
def test_a_recording_of_an_earlier_phrase_fails_doctor_and_stops_serve(bilingual):
    write_audio(bilingual.prompts_folder / "es" / "phrase.wav", shipped("goodbye"), stamp("Una."))
    for phrase, status in ("Una", 0), ("Otra", 3):
        bilingual.config_file.write_text(f'language = "es"\nphrase = "{phrase}"')
        done = voiceline("doctor")
        assert (done.returncode, "an earlier one" in done.stdout) == (status, bool(status))
    done = voiceline("serve", "--web", "127.0.0.1:0")
    assert (done.returncode, "an earlier one" in done.stderr) == (2, True)


def test_one_recording_of_the_phrase_serves_every_language_that_has_that_phrase(bilingual):
    write_audio(bilingual.prompts_folder / "es" / "phrase.wav", shipped("goodbye"))
    for phrases, asked in ({}, "Say: Mi voz es mi llave."), ({"en": "Open up"}, "phrase. Open up."):
        bilingual.settings = changed(
            bilingual.settings, phrase="Mi voz es mi llave", phrases=phrases
        )
        assert bilingual.prompts().say(["ask_phrase", "phrase"], "en").text.endswith(asked)


@pytest.mark.settings(challenge=False, record_calls=True)
def test_a_call_through_the_menu_replays_whoever_recorded_it(verifier, bilingual, tmp_path):
    line = Loopback(Caller(["1", "007#", owner(5)], LineModel()))
    assert asyncio.run(Service(bilingual).answer(line)).accepted
    with bilingual.store.reading() as tx:
        ((_, wav),) = recordings.each(tx)
    (tmp_path / "kept.wav").write_bytes(wav)
    write_audio(tmp_path / "elsewhere.wav", line.sides[:, 0])
    for file, menu in ("kept.wav", False), ("kept.wav", True), ("elsewhere.wav", True):
        verdict = replay(bilingual, tmp_path / file, menu=menu)
        assert (verdict.customer, verdict.accepted) == ("007", True)


@pytest.mark.parametrize("speed", [0.5, 1.2])
def test_a_simulated_caller_hears_the_digits_of_any_language(bilingual, speed):
    record_language(bilingual, "es", speed)
    prompts, rng = bilingual.prompts(), np.random.default_rng(0)
    for digits, language in zip(ENROLMENT_DIGITS, MENU.languages * 3, strict=True):
        prompt = prompts.say(["ask_digits", *(f"digit_{d}" for d in digits)], language)
        assert prompted_digits(LineModel().carry(prompt.samples, rng), prompts) == digits


@pytest.mark.parametrize("code", ["en", "es", "fr", "de"])
def test_the_kiosk_shows_all_of_the_consent_and_of_its_steps_in_each_language(code):
    texts, console = shipped_texts(code), Console(file=io.StringIO(), width=80, height=24)
    dialogue = after("1*7#123#", Reply(Cue.PROCEED), plan=MENU._replace(pin=True))
    scene = scene_of(dialogue, texts.prompts["ask_consent"], texts.screen)
    console.print(draw(None, scene, 0, 80, 24))
    page = " ".join(console.file.getvalue().replace("║", "").split())
    assert all(words in page for words in (texts.screen["title"], scene.caption, *scene.steps))


def test_an_idle_kiosk_shows_the_menu():
    scene = welcome([shipped_texts(code).screen for code in MENU.languages])
    assert (scene.heading, scene.caption) == ("Elija un idioma", "1 Español     2 English")
