"""The one folder that holds an installation's settings, store and key."""

import os
from collections.abc import Callable
from copy import copy
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.settings import Settings, changed, load_settings
from voiceline.store.database import Store

if TYPE_CHECKING:
    from voiceline.prompts.catalogue import Prompts
    from voiceline.prompts.language import Language


class Home:
    is_rehearsal = False

    def __init__(
        self,
        path: Path | str | None = None,
        settings: Settings | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """By default `$VOICELINE_HOME`, else the platform's data folder, made when first used."""
        self.path = Path(path or os.environ.get("VOICELINE_HOME") or _data_folder()).expanduser()
        if self.path.is_file():
            raise InputError(f"the home {self.path} is a file, not a folder")
        self.config_file = self.path / "config.toml"
        self.settings = changed(settings) if settings else load_settings(self.config_file)
        self.now = clock
        self.database_file = self.path / "voiceline.sqlite"
        self.key_file = self.path / "key"
        self.address_file = self.path / "web-address"  # while `serve` has the web open

    @cached_property
    def store(self) -> Store:
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FaultError(f"cannot make the home {self.path}: {error.strerror}") from None
        database = self.settings.database_url or self.database_file
        return Store(database, self.key_file, phrase=self.settings.phrase)

    def for_rehearsal(self, **settings: object) -> Self:
        """The same home under other settings, in which whatever is written is rolled back."""
        rehearsal = copy(self)
        rehearsal.settings = changed(self.settings, **settings)
        rehearsal.is_rehearsal = True
        rehearsal.store = self.store.for_rehearsal()
        return rehearsal

    @property
    def prompts_folder(self) -> Path:
        return self.path / (self.settings.prompts or "prompts")

    def language(self, code: str) -> "Language":
        from voiceline.prompts.language import Language

        phrase, loose = self.settings.phrase_in(code), bool(self.settings.prompts)
        return Language(code, phrase, self.prompts_folder, loose=loose)

    def prompts(self) -> "Prompts":
        """In every language that the settings name. One with a prompt missing is refused."""
        from voiceline.prompts.catalogue import Prompts

        if self.settings.prompts and not self.prompts_folder.is_dir():
            raise InputError(f"the prompts folder {self.prompts_folder} does not exist")
        return Prompts(*map(self.language, self.settings.all_languages))

    def holds(self, path: Path) -> bool:
        """Whether this is one of the files that the installation lives in."""
        own = self.config_file, self.key_file, *self.path.glob(f"{self.database_file.name}*")
        return path.resolve() in {file.resolve() for file in own}

    def close(self) -> None:
        if store := vars(self).pop("store", None):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("voiceline", appauthor=False)
