"""The settings: `config.toml` in the home folder, under `VOICELINE_*` variables."""

import logging
import math
import os
import re
import tomllib
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from voiceline.dsp.engines import FOR_DIGITS, WITH_LOG_ODDS, engine_names, is_engine
from voiceline.dsp.engines.base import Strictness
from voiceline.hardware.audiosocket.settings import AudioSocketSettings
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.settings import LanguageCode, LineSettings, Section
from voiceline.hardware.sip.settings import SipSettings
from voiceline.hardware.soundcard.settings import SoundcardSettings
from voiceline.hardware.twilio.settings import TwilioSettings
from voiceline.ivr.errors import InputError
from voiceline.ivr.settings.kiosk import KioskSettings
from voiceline.ivr.settings.web import WebhookSettings, WebSettings
from voiceline.prompts.texts import DEFAULT_PHRASE, ENGLISH

log = logging.getLogger(__name__)

PREFIX = "VOICELINE_"
OTHER_VARIABLES = "HOME", "TRACEBACK"

KIOSK_VARIABLES = "CUSTOMER", "DECISION", "CALL"
"""Given to a kiosk's command, which may itself run voiceline."""

WITH_DIGITS = "+digits"
"""After an engine's name, the scale of its claims that have digits too."""

S = TypeVar("S", bound=Section)
Positive = Annotated[int, Meta(gt=0, le=100_000)]
Phrase = Annotated[str, Meta(pattern=r"\S")]
_POSTGRES_URL = r"postgres(ql)?(\+psycopg)?://(.*@)?(\[.+\]|[^:/@]*)(:\d+)?([/?].*)?"


class Settings(LineSettings, frozen=True):
    """Described in docs/operating.md."""

    phrase: Phrase = DEFAULT_PHRASE
    phrases: dict[LanguageCode, Phrase] = {}  # noqa: RUF012 (msgspec copies it)
    prompts: str | None = None
    engine: str = "aligned"
    model: str | None = None
    """The ONNX file of the engine `fused`. In `config.toml` it is relative to the home."""

    strictness: Strictness = "standard"
    threshold: float | dict[str, float] = {}  # noqa: RUF012
    """By scale. A number is at once tied to `engine`, so that no other engine inherits it."""

    challenge: bool = True
    pin: bool | None = None
    """Left out, new callers choose a PIN and whoever has one needs it. True insists on one."""

    adapt: bool = True
    code_hours: Positive = 24
    record_calls: bool = False
    recording_days: Positive = 30
    log_days: Positive | None = None
    """For calls and alerts. Left out, they are kept for good."""

    voice_alerts: bool = True
    voiceprint_idle_days: Positive = 3 * 365
    max_calls: Positive = 256
    database_url: str | None = None

    modem: ModemSettings = ModemSettings()
    soundcard: SoundcardSettings = SoundcardSettings()
    sip: SipSettings = SipSettings()
    audiosocket: AudioSocketSettings = AudioSocketSettings()
    twilio: TwilioSettings = TwilioSettings()
    kiosk: KioskSettings = KioskSettings()
    web: WebSettings = WebSettings()
    webhook: WebhookSettings | None = None

    def __post_init__(self) -> None:
        if not _may_judge_phrase(self.engine):
            names = ", ".join(filter(_may_judge_phrase, engine_names()))
            raise InputError(f"engine must be one of {names}, not {self.engine!r}")
        msgspec.structs.force_setattr(self, "threshold", _by_scale(self.threshold, self.engine))
        for scale, number in self.thresholds.items():
            if not (is_engine(scale) or _may_judge_phrase(scale.removesuffix(WITH_DIGITS))):
                raise InputError(f"threshold has {scale!r}, which is not phrase, both or an engine")
            if not (isinstance(number, int | float) and math.isfinite(number)):
                raise InputError(f"threshold must be a finite number, not {number!r}")
            if scale in WITH_LOG_ODDS and number <= 0:
                raise InputError(
                    f"threshold for {scale} must be above 0, not {number!r}: "
                    "a take of the wrong words can score up to 0"
                )
        if self.database_url and not re.fullmatch(_POSTGRES_URL, self.database_url):
            raise InputError("database_url must be postgresql://USER@HOST:PORT/DATABASE")

    @property
    def thresholds(self) -> dict[str, float]:
        return _by_scale(self.threshold, self.engine)

    @property
    def uses_pins(self) -> bool:
        return self.pin is not False

    @property
    def languages(self) -> tuple[str, ...]:
        """Those of a line that names none of its own."""
        return super().languages or (ENGLISH,)

    @property
    def all_languages(self) -> tuple[str, ...]:
        lines = (
            table for table in msgspec.structs.astuple(self) if isinstance(table, LineSettings)
        )
        return tuple(dict.fromkeys(code for line in (self, *lines) for code in line.languages))

    def phrase_in(self, language: str | None = None) -> str:
        """What someone enrols with in this language, or else in the service's first."""
        return self.phrases.get(language or self.languages[0], self.phrase)


def load_settings(file: Path) -> Settings:
    variables = {name: PREFIX + name.upper() for name in Settings.__struct_fields__}
    for key in sorted(key for key in os.environ if key.startswith(PREFIX)):
        _check_variable(key)
    overrides = {name: os.environ[key] for name, key in variables.items() if key in os.environ}
    try:
        written = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        if (model := written.get("model")) and isinstance(model, str):
            written["model"] = str(file.parent / Path(model).expanduser())
        return msgspec.convert(_overridden(written, overrides), Settings, strict=False)
    except (OSError, RuntimeError, ValueError, msgspec.ValidationError) as error:
        sources = " or ".join([str(file), *(variables[name] for name in overrides)])
        raise InputError(f"bad setting in {sources}: {error}".replace("`$.", "`")) from None


def changed(section: S, **options: object) -> S:
    """A section of the settings, checked, and under those options that were given."""
    given = {name: value for name, value in options.items() if value not in (None, [])}
    try:
        return msgspec.convert(_overridden(msgspec.structs.asdict(section), given), type(section))
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def _overridden(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """One source of settings over another, with each threshold kept to its own engine.

    A strictness from above takes the place of every number from below.
    """
    merged = below | above
    if "threshold" in merged:
        default = Settings().engine
        under = {} if "strictness" in above else below.get("threshold", {})
        under = _by_scale(under, below.get("engine", default))
        over = _by_scale(above.get("threshold", {}), merged.get("engine", default))
        merged["threshold"] = under | over
    return merged


def _may_judge_phrase(engine: str) -> bool:
    """Which factor another package's engine judges is known only once it is loaded."""
    return is_engine(engine) and engine not in FOR_DIGITS


def _by_scale(threshold: Any, engine: object) -> dict[str, float]:
    """`phrase` and `both` stand for the scales of `engine`, and a bare number for `phrase`."""
    given = threshold if isinstance(threshold, dict) else {"phrase": threshold}
    scales = {"phrase": str(engine), "both": f"{engine}{WITH_DIGITS}"}
    for plain, scale in scales.items():
        if plain in given and scale in given:
            raise InputError(f"threshold has both {plain} and {scale!r}, which mean the same")
    return {scales.get(name, name): number for name, number in given.items()}


@cache
def _check_variable(key: str) -> None:
    """A near miss is refused. Any other may be the user's own, so it is only named, once."""
    known = [*map(str.upper, Settings.__struct_fields__), *OTHER_VARIABLES]
    if (name := key.removeprefix(PREFIX)) in (*known, *KIOSK_VARIABLES):
        return
    if meant := get_close_matches(name.upper(), known, 1, 0.75):
        raise InputError(f"{key!r} is not a setting: did you mean {PREFIX}{meant[0]}?")
    log.warning("%r is not a setting, and has no effect", key)
