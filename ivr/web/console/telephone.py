"""The telephone in the browser, its guide for a newcomer, and the kiosk screen."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, WebSocket, WebSocketDisconnect

from voiceline.hardware.browser import MAX_RATE, MIN_RATE, BrowserConnection
from voiceline.hardware.events import HungUp
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.call import Call, Watcher
from voiceline.ivr.dialogue.messages import End
from voiceline.ivr.dialogue.table import Input, State
from voiceline.ivr.errors import ConflictError
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.web import wording
from voiceline.ivr.web.console.sign_in import end_with_sign_in
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.shapes import EnrolmentCode
from voiceline.ivr.web.site import Site, TheCustomers, TheSite, TheToken
from voiceline.prompts.language import Language
from voiceline.store.customers import Customer
from voiceline.store.tokens import Token

router = APIRouter()
Rate = Annotated[int, Query(ge=MIN_RATE, le=MAX_RATE)]

TRIAL_NOTE = "Added by the guide on the telephone page"
CALLS_PER_SIGN_IN = 4
"""The most calls at once, so that no kiosk can take up all the lines."""


@router.get("/")
def telephone(
    request: Request, site: TheSite, token: TheToken, customers: TheCustomers
) -> Response:
    trial = _trial_customer(customers, token)
    return page(
        request,
        "telephone.html",
        trial=trial,
        settings=site.home.settings,
        languages=_languages(site),
    )


@router.post("/trial")
def begin_trial(token: TheToken, customers: TheCustomers) -> EnrolmentCode:
    """An ID and a code with which the operator can enrol their own voice.

    Others may share their name, and a page may be old, so this never replaces a voiceprint.
    """
    if trial := _trial_customer(customers, token):
        return EnrolmentCode.of(trial.id, customers.new_code(trial.id, replace=False))
    for digits in count(4):
        id = f"{secrets.randbelow(10**digits):0{digits}}"
        with suppress(ConflictError):
            code = customers.add(id, token.name, TRIAL_NOTE)
            break
    return EnrolmentCode.of(id, code)


def _trial_customer(customers: Customers, token: Token) -> Customer | None:
    theirs = token.name, TRIAL_NOTE
    return next((c for c in customers.search(TRIAL_NOTE) if (c.name, c.note) == theirs), None)


@router.get("/kiosk")
def kiosk(request: Request, site: TheSite) -> Response:
    return page(request, "kiosk.html", languages=_languages(site))


def _languages(site: Site) -> list[Language]:
    """The languages of the browser's line. Between calls, a page is shown in the first."""
    settings, spoken = site.home.settings, site.service.prompts.languages
    return [spoken[code] for code in settings.web.languages or settings.languages]


@router.websocket("/line")
async def operators_line(socket: WebSocket, site: TheSite, token: TheToken, rate: Rate) -> None:
    line = BrowserConnection("browser", token.name, rate)
    await _carry(socket, site, token, line, _Display(line, explains=True).watch)


@router.websocket("/kiosk/line")
async def kiosks_line(socket: WebSocket, site: TheSite, token: TheToken, rate: Rate) -> None:
    line = BrowserConnection("web kiosk", token.name, rate)
    await _carry(socket, site, token, line, _Display(line, explains=False).watch)


async def _carry(
    socket: WebSocket, site: Site, token: Token, line: BrowserConnection, watch: Watcher
) -> None:
    await socket.accept()
    if site.calls_by_token[token.id] >= CALLS_PER_SIGN_IN:
        return await socket.close(1013, "too many calls at once")
    site.calls_by_token[token.id] += 1
    site.service.watchers.append(watch)
    line.languages = site.home.settings.web.languages
    site.service.ring(line)
    speaker = asyncio.create_task(_speak(socket, line))
    guard = asyncio.create_task(end_with_sign_in(site, token, line))
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if not line.hear(message.get("bytes") or message.get("text") or ""):
                break
    finally:
        line.deliver(HungUp())
        speaker.cancel()
        guard.cancel()
        site.service.watchers.remove(watch)
        site.calls_by_token[token.id] -= 1


async def _speak(socket: WebSocket, line: BrowserConnection) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
        async for message in line.messages():
            if isinstance(message, str):
                await socket.send_text(message)
            else:
                await socket.send_bytes(message)
        await socket.close()


class _Display:
    """Tells a page how its call is going. Without `explains`, it tells only what a caller hears."""

    def __init__(self, line: BrowserConnection, *, explains: bool) -> None:
        self._line = line
        self._explains = explains
        self._language = ""

    def watch(self, call: Call) -> None:
        if call.connection is not self._line or call.ended:
            return
        dialogue = call.dialogue
        if self._language != dialogue.language:
            self._language = dialogue.language
            self._line.tell(language=dialogue.language, words=call.words)
        self._line.tell(
            state=dialogue.state,
            recording=dialogue.row.waits_for is Input.TAKE,
            enrolling=dialogue.kind == "enrol" and dialogue.row.stage != "stage_result",
            customer=dialogue.customer,
            digits=dialogue.shown,
            progress=_clearing_hint(call.words)
            if dialogue.keyed
            else dialogue.progress(call.words),
        )
        if dialogue.state is State.DONE:
            self._line.tell(result=self._result(call))

    def _result(self, call: Call) -> dict[str, object]:
        verdict, words = call.verdict, call.words
        if call.dialogue.step.then == End(Reason.SIGNED_OUT):
            why = words["unavailable" if self._explains else "kiosk_signed_out"]
            return {"good": False, "title": words["out_of_order"], "detail": why}
        good = verdict.decision in ("accept", "enrolled")
        done = "verified" if verdict.kind == "verify" else "enrolled"
        detail = ""
        if self._explains:
            detail = wording.reason(verdict.reason)
            if verdict.score is not None:
                detail += f"\nScore {verdict.score:.2f}, threshold {verdict.threshold:.2f}"
                if verdict.reason == Reason.MISMATCH and verdict.score >= (verdict.threshold or 0):
                    detail += f"\nEach factor must pass, and the {_weaker(call)} did not"
        return {"good": good, "title": words[done if good else f"not_{done}"], "detail": detail}


def _weaker(call: Call) -> Factor:
    """Which of the phrase and the digits let down a claim whose score was high enough."""
    phrase = call.attempt.evidence.usable(Factor.PHRASE)[-1].comparison
    return Factor.DIGITS if phrase and phrase.match.score > 0 else Factor.PHRASE


def _clearing_hint(words: Mapping[str, str]) -> str:
    """The part of the hint for a keyboard that is true of a keypad too."""
    return next((part.strip() for part in words["keying_hint"].split("  ") if "*" in part), "")
