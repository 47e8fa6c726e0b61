"""Whether an enrolment is in the voice of a stored template, for the two alerts about voices.

Only engines that give log-odds are asked, since the limits here are log-odds.
"""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import NoSpeechError, TemplateError
from voiceline.dsp.takes.take import Take
from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.ivr.errors import FaultError, as_fault
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor
from voiceline.ivr.verification.attempt import Application, EnrolmentTake
from voiceline.ivr.verification.engines import engine_of, enrolling_engine
from voiceline.ivr.verification.scoring import answer_in
from voiceline.ivr.verification.shortlist import shortlist
from voiceline.ivr.verification.templates import template_of
from voiceline.store import customers
from voiceline.store.calls import Verdict
from voiceline.store.errors import SealError
from voiceline.store.templates import Templates, digit_templates, voiceprints

log = logging.getLogger(__name__)

OTHER_VOICE = -2.0
"""Below this, an enrolment is not in the voice that it replaces."""

_GLANCE = 5.0
"""A template is passed over if the first take alone falls short by this much."""


def same_voice(enrolled: int) -> float:
    """The score that makes two IDs one voice. Among more people, more sound alike by chance."""
    return max(3.0, math.log(enrolled) - 3)


def likeness(engine: AnyEngine, template: Any, takes: Sequence[Any]) -> float:
    """The mean and not the sum, since the takes of one call are far from independent."""
    return fmean(engine.match_take(template, take, ()).score for take in takes)


def likeness_above(engine: AnyEngine, template: Any, takes: Sequence[Any], least: float) -> float:
    """The likeness, or minus infinity for the many whom one take shows to be far below `least`."""
    is_near = likeness(engine, template, takes[:1]) >= least - _GLANCE
    return likeness(engine, template, takes) if is_near else -math.inf


def replaces_other_voice(home: Home, customer: str, application: Application) -> bool:
    """Whether every factor that can be compared with the customer's present one is unlike it."""
    if not home.settings.voice_alerts:
        return False
    with home.store.reading() as tx:
        known = customers.find(tx, customer)
    same_words = known and known.phrase == home.settings.phrase_in(application.language)
    scores = (
        _beside_stored(home, voiceprints, customer, application.phrases if same_words else ()),
        _beside_stored(home, digit_templates, customer, application.strings),
    )
    return max((score for score in scores if score is not None), default=0) < OTHER_VOICE


def alert_to_shared_voice(
    home: Home, customer: str, application: Application, about: Verdict | None = None
) -> None:
    """Compare a stored enrolment with the others. That takes time, so no caller should wait."""
    if home.is_rehearsal or not home.settings.voice_alerts:
        return
    try:
        with as_fault():
            if other := _twin(home, customer, application):
                with home.store.writing() as tx:
                    if customers.lock(tx, customer) and customers.standing(tx, other):
                        detail = "one voice seems to be enrolled under two IDs"
                        ids = {"customer": customer, "other_customer": other}
                        raise_alert(home, AlertKind.SHARED_VOICE, detail, about, tx, **ids)
    except FaultError as error:  # the enrolment stands
        log.error("an enrolment could not be compared with the others: %s", error)


def _twin(home: Home, customer: str, application: Application) -> str | None:
    """The customer whose phrase is most alike, unless their digits say otherwise."""
    engine = enrolling_engine(home.settings, Factor.PHRASE)
    if not engine.gives_log_odds:
        return None
    takes = [take.analysis for take in application.phrases]
    with home.store.reading() as tx:
        enrolled = voiceprints.enrolments(tx, engine.name)
    least = same_voice(len(enrolled) + 1)
    scores = {
        id: likeness_above(engine, template, takes, least)
        for id, template in shortlist(home.store, engine, customer, enrolled)
    }
    for id in sorted((id for id in scores if scores[id] >= least), key=lambda id: -scores[id]):
        by_digits = _beside_stored(home, digit_templates, id, application.strings)
        if by_digits is None or by_digits >= OTHER_VOICE:
            return id
    return None


def _beside_stored(
    home: Home, table: Templates, customer: str, takes: Sequence[EnrolmentTake]
) -> float | None:
    """By the engine that made the template. One that is damaged must not stop its replacement."""
    with suppress(SealError, TemplateError, FaultError, NoSpeechError):
        with home.store.reading() as tx:
            stored = table.find(tx, customer)
        if takes and stored and (engine := engine_of(stored, home.settings)).gives_log_odds:
            template = template_of(stored, engine)
            said = ((Take(take.samples), take.digits) for take in takes)
            answers = [answer_in(engine, template, *it, engine.analyse_take(*it)) for it in said]
            return likeness(engine, template, answers)
    return None
