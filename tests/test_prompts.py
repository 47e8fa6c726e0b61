"""Languages as folders: what is shipped, what an operator adds, and `voiceline prompts`."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import record_language, voiceline
from tests.needs import need_module
from voiceline.dsp.audio import RATE
from voiceline.dsp.files import read_audio, write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.admin.doctor import examine
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.simulation.digits import prompted_digits
from voiceline.prompts.catalogue import Prompts, shipped
from voiceline.prompts.language import STAND_INS, Language, codes_in, prompt_names, stamp
from voiceline.prompts.texts import SHIPPED, PromptError, shipped_texts

ASK = ["ask_phrase", "phrase"]
VOICE = "en_US-ljspeech-medium"
RELEASED = Path(__file__).parent / "texts-0.2.0"


@pytest.fixture
def configured(home_folder):
    """Writes config.toml, and gives the home."""
    (home_folder / "prompts" / "en").mkdir(parents=True)

    def configure(toml=""):
        (home_folder / "config.toml").write_text(toml, "utf-8")
        return Home()

    return configure


def listed(*args):
    rows = map(json.loads, voiceline("prompts", "list", *args, "--json").stdout.splitlines())
    return {row.get("language") or row["name"]: row for row in rows}


def test_every_english_text_has_a_recording_of_a_likely_length():
    assert {path.stem for path in (SHIPPED / "en").glob("*.wav")} == set(prompt_names())
    for name, text in Language().texts.items():
        assert 6 < len(text) / (len(shipped(name)) / RATE) < 25, name


@pytest.mark.parametrize(
    ("names", "seconds"),
    [
        ("welcome ask_id", 3.8),
        ("ask_phrase phrase", 2),
        *((f"ask_digits{f' digit_{digit}' * 5}", 3.2) for digit in range(10)),
        ("ask_pin", 1.4),
        ("ask_consent", 7),
        ("five_takes six_strings ask_own_id ask_code ask_new_pin ask_pin_again once_more", 13.6),
    ],
)
def test_english_is_brief_and_has_no_pause_that_could_be_taken_for_its_end(names, seconds):
    samples = Prompts().say(names.split()).samples
    audible = np.flatnonzero(abs(samples) > 0.01)
    assert len(samples) <= seconds * RATE
    assert np.diff(audible).max() < 0.3 * RATE
    assert len(samples) - audible[-1] < 0.1 * RATE


@pytest.mark.parametrize("digit", range(10))
def test_digits_come_on_an_even_beat(digit):
    pair = Prompts().say([f"digit_{digit}", "digit_0"]).samples
    assert 0.5 <= (len(pair) - len(shipped("digit_0"))) / RATE < 0.53


@pytest.mark.parametrize("code", ["es", "fr", "de"])
def test_each_translation_is_whole_and_fits_the_font_of_the_linux_console(code):
    texts, english = shipped_texts(code), shipped_texts()
    assert (list(texts.prompts), list(texts.screen)) == (
        list(english.prompts),
        list(english.screen),
    )
    assert texts.prompts.items() & english.prompts.items() <= {("digit_6", "Six.")}
    assert re.findall("{.*?}", texts.screen["take_of"]) == ["{take}", "{takes}"]
    "".join([*texts.prompts.values(), *texts.screen.values()]).encode("cp437")


def test_a_folder_that_replaces_some_english_prompts_works_as_it_did_in_the_first_release(
    configured, home_folder
):
    (home_folder / "ours" / "old takes").mkdir(parents=True)
    write_audio(home_folder / "ours" / "Welcome.WAV", shipped("goodbye"))
    voice = configured('prompts = "ours"').prompts()
    assert np.allclose(voice.say(["welcome"]).samples, shipped("goodbye"), atol=1e-3)
    assert np.array_equal(voice.say(ASK).samples, Prompts().say(ASK).samples)
    with pytest.raises(InputError, match="does not exist"):
        configured('prompts = "theirs"').prompts()


def test_another_phrase_is_spoken_only_from_a_recording_of_it(configured):
    home, unnamed = configured('phrase = "Open sesame"'), "Say your pass phrase."
    assert home.prompts().say(ASK).text == f"{unnamed} Open sesame."
    assert np.array_equal(home.prompts().say(ASK).samples, shipped("ask_own_phrase"))
    assert home.prompts().phrase_seconds("en") is None
    write_audio(home.prompts_folder / "en/phrase.wav", shipped("goodbye"), stamp("Open sesame."))
    assert home.prompts().say(ASK).text == "Say: Open sesame."
    assert home.prompts().phrase_seconds("en") == len(shipped("goodbye")) / RATE
    with pytest.raises(PromptError, match="of an earlier one"):
        configured('phrase = "Open barley"').prompts()


@pytest.mark.parametrize(("name", "cause"), [("welcom", "not named"), ("welcome", "Touch-Tone")])
def test_a_recording_that_would_mislead_is_refused(configured, name, cause):
    home = configured()
    write_audio(home.prompts_folder / "en" / f"{name}.wav", key_tones("1"))
    with pytest.raises(PromptError, match=cause):
        home.prompts()


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (b'[prompts]\nask_consent = "Press one."', "no recording for ask_consent:"),
        (b'[prompts]\nphrase = "Hace un tiempo"', "cannot set the phrase"),
        (b'[screen]\nwelcom = "Hello"', "nothing uses: welcom"),
        (b"[screen]\nwelcome = 3", "texts.toml: Expected `str`"),
        (b"[screen", "cannot read .*texts.toml"),
        (b'[screen]\nwelcome = "Ol\xe1"', "save it as UTF-8"),
    ],
)
def test_texts_that_cannot_be_used_are_refused_with_the_cause(configured, written, cause):
    home = configured()
    (home.prompts_folder / "en" / "texts.toml").write_bytes(written)
    with pytest.raises(PromptError, match=cause):
        home.prompts()


@pytest.mark.parametrize("value", ['"../es"', "[]", '["es", ""]', str(["es"] * 10)])
def test_a_language_is_named_by_a_code_and_a_menu_has_a_key_for_each(configured, value):
    with pytest.raises(InputError, match=r"sip\.language"):
        configured(f"[sip]\nlanguage = {value}")


@pytest.mark.slow
def test_one_missing_prompt_stops_the_service_and_fails_doctor(configured):
    home = configured('challenge = false\n[web]\nlisten = "127.0.0.1:0"\nlanguage = ["en", "es"]')
    record_language(home, "es")
    (home.prompts_folder / "es" / "ask_consent.wav").unlink()
    serve, doctor = voiceline("serve"), voiceline("doctor")
    cause = "the language es has no recording for ask_consent: run `voiceline prompts record es"
    assert (serve.returncode, doctor.returncode) == (2, 3)
    assert cause in serve.stderr
    assert f"FAIL  prompts: {cause}" in doctor.stdout
    assert [n for n, row in listed("es").items() if row["recording"] == "missing"] == [
        "ask_consent"
    ]


def test_a_new_language_is_a_file_to_fill_in_and_a_folder_of_recordings(configured):
    home = configured('language = "it"')
    with pytest.raises(PromptError, match="no language it, only de, en, es, fr;"):
        home.prompts()
    file = home.prompts_folder / "it" / "texts.toml"
    assert voiceline("prompts", "new", "it").stdout.strip() == str(file)
    file.write_text(file.read_text().replace('""', '"Ciao"').replace('mic = "Ciao"', 'mic = ""'))
    assert voiceline("prompts", "new", "it").returncode == 2
    record_language(home, "it")
    assert list(listed()) == codes_in(home.prompts_folder) == ["de", "en", "es", "fr", "it"]
    with pytest.raises(PromptError, match=r"no text for screen\.mic:"):
        home.prompts()
    file.write_text(file.read_text().replace('""', '"Ciao"'))
    assert home.prompts().say(["welcome"]).text == "Ciao"


def recorded_in_release(home, code, wording, piper=True):
    """A folder with a recording of each prompt of 0.2.0. Gives the texts that they say."""
    texts = tomllib.loads((RELEASED / f"{wording}.toml").read_text("utf-8"))["prompts"]
    (folder := home.prompts_folder / code).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        write_audio(folder / f"{name}.wav", shipped("goodbye"), stamp(text) if piper else "")
    return {name: text for name, text in texts.items() if not name.startswith("digit_")}


@pytest.mark.parametrize("code", ["en", "es", "fr", "de"])
def test_what_piper_recorded_for_an_earlier_release_is_played_under_its_own_words(configured, code):
    home = configured(f'language = "{code}"\nprompts = "ours"')
    texts = recorded_in_release(home, code, code)
    prompts = home.prompts()
    assert {name: prompts.say([name]).text for name in texts} == texts
    assert len(prompts.say(["ask_id"]).samples) == len(shipped("goodbye"))
    for name, plainer in STAND_INS.items():
        expected = shipped_texts().prompts[name] if code == "en" else texts[plainer]
        assert prompts.say([name]).text == expected


@pytest.mark.parametrize("piper", [True, False])
@pytest.mark.parametrize("code", ["es", "ca"])
def test_a_language_written_for_an_earlier_release_still_has_every_prompt(configured, code, piper):
    home = configured(f'language = "{code}"')
    texts = recorded_in_release(home, code, "es", piper)
    (home.prompts_folder / code / "texts.toml").write_bytes((RELEASED / "es.toml").read_bytes())
    prompts = home.prompts()
    assert all(len(prompts.say([name]).samples) for name in prompt_names())
    assert prompts.say(["too_few", "ask_digits"]).text == f"{texts['short']} {texts['ask_digits']}"


def test_a_copy_of_an_earlier_releases_english_texts_needs_no_recordings(configured):
    home = configured()
    (home.prompts_folder / "en" / "texts.toml").write_bytes((RELEASED / "en.toml").read_bytes())
    assert home.prompts().say(ASK).text == Prompts().say(ASK).text


def test_a_recording_of_earlier_words_does_not_stand_for_the_operators_own(configured):
    home = configured('language = "es"')
    recorded_in_release(home, "es", "es")
    (home.prompts_folder / "es" / "texts.toml").write_text('[prompts]\nask_consent = "Pulse uno."')
    with pytest.raises(PromptError, match="no recording for ask_consent:"):
        home.prompts()


@pytest.mark.slow
def test_piper_records_what_is_missing_and_leaves_the_operators_own_alone(configured):
    need_module("piper")
    home = configured('language = "es"\nphrase = "Mi voz es mi llave"')
    folder, digits = record_language(home, "es"), [f"digit_{digit}" for digit in "38160"]
    for name in digits:
        (folder / f"{name}.wav").unlink()
    own = (folder / "welcome.wav").read_bytes()

    done = voiceline("prompts", "record", "es", "--voice", VOICE)
    assert "recorded 6" in done.stdout, done.stderr
    assert "That voice is made for en" in done.stderr
    assert {n for n, r in listed("es").items() if r["recording"] == "piper"} == {*digits, "phrase"}
    assert 0.8 < len(read_audio(folder / "phrase.wav").at()) / RATE < 4
    prompts = home.prompts()
    assert len(prompts.say(digits).samples) / RATE < 2.9
    assert prompts.say(ASK).text == "Diga: Mi voz es mi llave."
    heard = LineModel().carry(prompts.say(digits).samples, np.random.default_rng(0))
    assert prompted_digits(heard, prompts) == "38160"

    assert "nothing to record" in voiceline("prompts", "record", "es", "--voice", VOICE).stdout
    for name, voice, cause in ("welcome", VOICE, "your own"), ("phrase", "no.onnx", "cannot load"):
        refused = voiceline("prompts", "record", "es", name, "--voice", voice)
        assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert (folder / "welcome.wav").read_bytes() == own
    configured('language = "es"\nphrase = "Otra frase"')
    assert listed("es")["phrase"]["recording"] == "outdated"


@pytest.mark.settings(phrase="Open sesame")
def test_doctor_warns_that_callers_do_not_hear_a_phrase_that_has_no_recording(home):
    [found] = (finding for finding in examine(home) if finding.subject == "prompts")
    assert found.warns
    assert 'callers hear "Say your pass phrase.", but not the phrase' in found.detail
