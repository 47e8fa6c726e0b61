"""Making a customer's templates and storing them, and enrolment from an operator's files."""

from collections.abc import Sequence
from typing import NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.takes.reuse import Heard, is_reused
from voiceline.dsp.takes.take import Take
from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.ivr.errors import ConflictError, ExemptError, FaultError, InputError
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Application, EnrolmentTake
from voiceline.ivr.verification.cohort import CANDIDATES, kinships
from voiceline.ivr.verification.engines import enrolling_engine
from voiceline.ivr.verification.likeness import alert_to_shared_voice, replaces_other_voice
from voiceline.ivr.verification.pin import hash_pin
from voiceline.ivr.verification.scoring import UnusableError, answers_among, usable_take
from voiceline.ivr.verification.settling import remember
from voiceline.ivr.verification.templates import readable, table_of, voiceprint_of
from voiceline.store import audit, customers, pins
from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction
from voiceline.store.templates import Voiceprint

FEWEST_TAKES, MOST_TAKES = 3, 20
EARLIEST_YEAR = 2026


class NamedTake(NamedTuple):
    name: str
    """What an error calls it."""

    samples: Samples
    digits: str = ""


class NewTemplate(NamedTuple):
    engine: AnyEngine
    voiceprint: Voiceprint
    kinships: dict[str, float]


class Enrolment(NamedTuple):
    """All that is stored of an enrolment. Making it is slow, so that holds no lock."""

    customer: str
    phrase: NewTemplate
    digits: NewTemplate | None
    hashed_pin: str | None
    words: str
    """Those of the phrase."""

    replaces_other_voice: bool


def enrol_from_files(
    home: Home,
    customer: str,
    phrases: Sequence[NamedTake],
    strings: Sequence[NamedTake],
    pin: str,
    *,
    replace: bool,
    only_new: bool,
    actor: str,
) -> bool:
    """Give whether the customer is new. Digits or a PIN that they have stay, unless given anew."""
    application = Application(
        phrases=_agreeing(enrolling_engine(home.settings, Factor.PHRASE), phrases),
        strings=_agreeing(enrolling_engine(home.settings, Factor.DIGITS), strings)
        if strings
        else (),
        pin=pin,
    )
    enrolment = prepare(home, customer, application)
    with home.store.writing(alone=True) as tx:
        standing = customers.lock(tx, customer)
        if standing and only_new:
            raise ConflictError(f"customer {customer} already exists, and this may only add one")
        if standing and standing.held:
            raise ConflictError(
                f"customer {customer} is held, since a list changed their name:"
                " first confirm that it is the same person, or reset the ID"
            )
        if standing and standing.exempt:
            raise ExemptError(customer)
        if standing and standing.enrolled_at and not replace:
            raise ConflictError(
                f"customer {customer} is already enrolled: to replace their voiceprint, use the"
                " option `replace` (--replace in a command)"
            )
        if home.settings.pin and not pin and not (standing and standing.has_pin):
            raise InputError("this service uses PINs, so the enrolment needs one")
        if not standing:
            customers.add(tx, [(customer, "", "")], home.now())
            audit.note(tx, actor, "add", customer)
        keep(tx, home, enrolment, consent="operator")
        for take in *application.phrases, *application.strings:
            factor = Factor.DIGITS if take.digits else Factor.PHRASE
            remember(tx, customer, take.fingerprint, factor, "enrolment")
        audit.note(tx, actor, "enrol", customer)
    if standing and standing.enrolled_at:
        home.store.scrub()
    alert_to_shared_voice(home, customer, application)
    return standing is None


def fresh_take(
    engine: AnyEngine, take: Take, fingerprint: bytes, digits: str, earlier: Sequence[EnrolmentTake]
) -> EnrolmentTake:
    """One more for an enrolment, or `UnusableError` if it has a flaw or repeats an earlier one."""
    analysis = usable_take(engine, take, digits)
    if is_reused(fingerprint, [each.fingerprint for each in earlier]):
        raise UnusableError(Reason.REUSED)
    return EnrolmentTake(analysis, fingerprint, digits, take.samples)


def answers_of(engine: AnyEngine, takes: Sequence[EnrolmentTake]) -> tuple[EnrolmentTake, ...]:
    """Each take with the analysis of its answer alone, as `odd_one` and `prepare` want them."""
    answers = answers_among(engine, [(Take(t.samples), t.digits, t.analysis) for t in takes])
    return tuple(take._replace(analysis=each) for take, each in zip(takes, answers, strict=True))


def odd_one(engine: AnyEngine, answers: Sequence[EnrolmentTake]) -> int | None:
    """The index of the one that least fits the others, or None if they all agree."""
    return engine.odd_take([answer.analysis for answer in answers])


def prepare(home: Home, customer: str, application: Application) -> Enrolment:
    def new(factor: Factor, takes: Sequence[EnrolmentTake]) -> NewTemplate:
        engine = enrolling_engine(home.settings, factor)
        template = engine.enrol([take.analysis for take in takes])
        with home.store.reading() as tx:
            candidates = table_of(engine).newest(tx, engine.name, CANDIDATES)
        others = readable(engine, (other for other in candidates if other.customer != customer))
        voiceprint = voiceprint_of(customer, engine, template)
        return NewTemplate(engine, voiceprint, kinships(engine, template, others))

    return Enrolment(
        customer,
        new(Factor.PHRASE, application.phrases),
        new(Factor.DIGITS, application.strings) if application.strings else None,
        hash_pin(application.pin) if application.pin else None,
        home.settings.phrase_in(application.language),
        replaces_other_voice(home, customer, application),
    )


def keep(
    tx: Transaction, home: Home, enrolment: Enrolment, consent: str, call: Verdict | None = None
) -> None:
    customer, now = enrolment.customer, home.now()
    if now.year < EARLIEST_YEAR:  # the voiceprint would expire as soon as the clock was set
        raise FaultError(f"the clock says {now:%Y-%m-%d}, which cannot be right: set the clock")

    def store(new: NewTemplate, **columns: str) -> None:
        table = table_of(new.engine)
        table.delete(tx, customer)
        table.add(tx, new.voiceprint, now, **columns)
        # Spare links keep a cohort whole when some of its members are deleted.
        table.link(tx, customer, new.kinships, keep=2 * new.engine.cohort_size)

    store(enrolment.phrase, consent=consent, phrase=enrolment.words)
    if enrolment.digits:
        store(enrolment.digits)
    if enrolment.hashed_pin:
        pins.replace(tx, customer, enrolment.hashed_pin, now)
    customers.drop_code(tx, customer)
    customers.update(tx, customer, exempt=None)  # one who declined may call again, and agree
    lockout.clear(tx, customer)
    if enrolment.replaces_other_voice:
        detail = "an ID was enrolled again in a different voice"
        raise_alert(home, AlertKind.CHANGED_VOICE, detail, call, tx, customer=customer)


def _agreeing(engine: AnyEngine, given: Sequence[NamedTake]) -> tuple[EnrolmentTake, ...]:
    takes: list[EnrolmentTake] = []
    for name, samples, digits in given:
        said = Take(samples)
        try:
            takes.append(fresh_take(engine, said, Heard(said).fingerprint, digits, takes))
        except UnusableError as error:
            if error.reason is Reason.REUSED:
                raise InputError(f"{name} is the same recording as an earlier take") from None
            raise InputError(f"{name} is unusable: {error.reason}") from None
    answers = answers_of(engine, takes)
    if (odd := odd_one(engine, answers)) is not None:
        name, _, digits = given[odd]
        fault = f"{digits} in the voice of the others" if digits else "the other takes"
        raise InputError(f"{name} does not sound like {fault}")
    return answers
