"""The settings: `config.toml` in the home folder, under `VOICELINE_*` variables."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from voiceline.dsp.engines import ENGINES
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
    strictness: Strictness = "standard"
    challenge: bool = True
    pin: bool = False
    adapt: bool = True
    code_hours: Positive = 24
    record_calls: bool = False
    recording_days: Positive = 30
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
        if self.engine not in ENGINES:
            raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {self.engine!r}")
        if self.database_url and not re.fullmatch(_POSTGRES_URL, self.database_url):
            raise InputError("database_url must be postgresql://USER@HOST:PORT/DATABASE")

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
    variables = {name: f"VOICELINE_{name.upper()}" for name in Settings.__struct_fields__}
    overrides = {name: os.environ[key] for name, key in variables.items() if key in os.environ}
    try:
        written = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        return msgspec.convert(written | overrides, Settings, strict=False)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        sources = " or ".join([str(file), *(variables[name] for name in overrides)])
        raise InputError(f"bad setting in {sources}: {error}".replace("`$.", "`")) from None


def changed(section: S, **options: object) -> S:
    """A section of the settings, checked, and under those options that were given."""
    given = {name: value for name, value in options.items() if value not in (None, [])}
    try:
        return msgspec.convert(msgspec.structs.asdict(section) | given, type(section))
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
