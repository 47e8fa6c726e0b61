"""The browser's line, with a WebSocket client in place of the page."""

import asyncio
import json
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets import ConnectionClosed

from scripts.rigs import voices
from tests.helpers import PATIENCE
from tests.web.website import converse
from voiceline.dsp.audio import RATE, silence
from voiceline.hardware.browser import MAX_BACKLOG, MAX_MESSAGE, BrowserConnection
from voiceline.hardware.events import HungUp, Played
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.web.console.telephone import CALLS_PER_SIGN_IN

MESSAGES = st.one_of(
    st.text(max_size=8),
    st.just("played"),
    st.binary(max_size=8),
    st.builds(bytes.__mul__, st.binary(min_size=1, max_size=4), st.integers(1, 8000)),
)


def call(web, scope, keys, *takes, rate=RATE):
    path = "/kiosk/line" if scope == "kiosk" else "/line"
    with web.socket(web.signed_in(scope), path, rate) as socket:
        return converse(socket, keys, takes, rate)


@given(st.sampled_from([8000, 44100, 48000]), st.lists(MESSAGES, max_size=10))
def test_any_messages_give_audio_or_a_hang_up_and_no_more_played_than_was_sent(rate, messages):
    async def events():
        line = BrowserConnection("browser", None, rate)
        line.play(silence(0.1), "")
        await anext(line.messages())
        understood = [line.hear(message) for message in messages]
        return understood, [await line.receive() for _ in range(line.backlog)]

    understood, heard = asyncio.run(events())
    audio = [event for event in heard if isinstance(event, np.ndarray)]
    others = [event for event in heard if not isinstance(event, np.ndarray)]
    assert others.count(HungUp("garbled")) == understood.count(False)
    assert others.count(Played()) == min(1, messages.count("played"))
    assert all(len(a) and a.dtype == np.float32 and np.isfinite(a).all() for a in audio)
    sent = sum(len(message) for message in messages if isinstance(message, bytes)) / 2 / rate
    assert sum(map(len, audio)) <= sent * RATE + 1


def test_a_page_cannot_pile_up_audio_without_end():
    line = BrowserConnection("browser", None, RATE)
    assert [line.hear(bytes(320)) for _ in range(MAX_BACKLOG + 1)].index(False) == MAX_BACKLOG


@pytest.mark.parametrize("rate", [44100, 48000])
@pytest.mark.settings(challenge=False)
def test_a_call_at_a_browsers_rate_is_verified_and_explained(web, verifier, rate):
    told = call(web, "console", "007#", voices.synthetic("owner")[5], rate=rate)
    (result,) = (news["result"] for news in told if "result" in news)
    assert (result["title"], "Score" in result["detail"]) == ("Verified", True)
    assert "007" in [news.get("digits") for news in told]
    assert told[-1] == {"caption": "Thank you. Your voice is verified. Goodbye."}


def test_a_kiosk_is_told_no_score_and_the_same_whyever_a_claim_fails(web, monkeypatch):
    def told(keys, *takes):
        news = call(web, "kiosk", keys, *takes * 2)
        return json.loads(json.dumps(news).replace("008", "007"))

    monkeypatch.setattr(Circumstances, "draw_digits", lambda _: "25903")
    owner, stranger = map(voices.Person.synthetic, ("owner", "stranger"))
    owner.enrol(web.service.verifier, "007")
    phrase = owner.say()
    accepted = told("007#", phrase, owner.say)
    assert {"result": {"good": True, "title": "Verified", "detail": ""}} in accepted
    mismatch = told("007#", stranger.say, stranger.say)
    recording = told("007#", owner.say, owner.play_back)
    reused, unknown = (told(keys, phrase, owner.say) for keys in ("007#", "008#"))
    assert mismatch == recording == reused == unknown
    assert {"result": {"good": False, "title": "Not verified", "detail": ""}} in mismatch
    reasons = [verdict["reason"] for verdict in web.api().get("/api/calls").json()]
    assert reasons == ["unknown_customer", "reused", "wrong_digits", "mismatch", "match"]


@pytest.mark.parametrize("message", ["{}", bytes(321), bytes(MAX_MESSAGE + 2)], ids=len)
@pytest.mark.settings(challenge=False)
def test_a_garbled_page_loses_only_its_own_call(web, verifier, message):
    operator = web.signed_in()
    with web.socket(operator) as good, web.socket(operator) as bad:
        with suppress(ConnectionClosed):
            bad.send(message)
        with pytest.raises(ConnectionClosed):
            [bad.recv(PATIENCE) for _ in range(10)]
        told = converse(good, "007#", [voices.synthetic("owner")[5]])
    assert [news["result"]["good"] for news in told if "result" in news] == [True]


def test_one_sign_in_cannot_take_all_the_lines(web):
    kiosk = web.signed_in("kiosk")
    with ExitStack() as stack:
        for _ in range(CALLS_PER_SIGN_IN):
            stack.enter_context(web.socket(kiosk, "/kiosk/line")).recv(PATIENCE)
        with web.socket(kiosk, "/kiosk/line") as extra:
            with pytest.raises(ConnectionClosed, match="too many calls"):
                extra.recv(PATIENCE)
            assert web.signed_in().get("/live").text.count("Keying an ID") == CALLS_PER_SIGN_IN


@pytest.mark.settings(engine="furui")
def test_an_operator_is_told_which_factor_failed_when_the_score_was_high_enough(web):
    owner, stranger = map(voices.Person.synthetic, ("owner", "stranger"))
    owner.enrol(web.service.verifier, "007")
    *_, result = (
        news["result"]
        for news in call(web, "console", "007#", *[owner.say, stranger.say] * 2)
        if "result" in news
    )
    assert result["detail"].endswith("and the digits did not")
