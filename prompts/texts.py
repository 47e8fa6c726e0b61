"""A language's `texts.toml`: what is said, and the words on callers' screens."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec

SHIPPED = Path(__file__).parent
TEXTS_FILE = "texts.toml"
ENGLISH = "en"

PHRASE = "phrase"
"""The one prompt whose text is in the settings, since it must never be translated."""

DEFAULT_PHRASE = "We were away a year ago"


class PromptError(ValueError):
    """A language's texts or recordings cannot be used."""


class Texts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    prompts: dict[str, str] = {}
    screen: dict[str, str] = {}
    spoken_as: dict[str, str] = {}

    def under(self, own: "Texts") -> "Texts":
        """These texts, with those of `own` in their place. An empty text counts as unwritten."""
        tables = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(own), strict=True)
        return Texts(*(a | {name: b[name] for name in b if b[name].strip()} for a, b in tables))


@cache
def shipped_texts(code: str = ENGLISH) -> Texts:
    return _read(SHIPPED / code / TEXTS_FILE)


@cache
def shipped_wordings(code: str) -> dict[str, list[str]]:
    """Each prompt's text, and then any that it had in earlier releases."""
    earlier = tomllib.loads((SHIPPED / "earlier.toml").read_text("utf-8")).get(code, {})
    return {n: [text, *earlier.get(n, [])] for n, text in shipped_texts(code).prompts.items()}


def own_texts(folder: Path) -> Texts:
    file, english = folder / TEXTS_FILE, shipped_texts()
    own = _read(file)
    if PHRASE in own.prompts:
        raise PromptError(f"{file} cannot set the phrase: set it in config.toml, under [phrases]")
    unknown = own.prompts.keys() - english.prompts.keys()
    if unknown := unknown or own.screen.keys() - english.screen.keys():
        raise PromptError(f"{file} has texts that nothing uses: {', '.join(sorted(unknown))}")
    return own


def blank_texts() -> str:
    """A `texts.toml` for a translator to fill in, with the English above each gap."""
    english, lines = shipped_texts(), []
    for table, texts in ("prompts", english.prompts), ("screen", english.screen):
        lines += [f"[{table}]\n", *(f'# {text}\n{name} = ""\n' for name, text in texts.items())]
    return "\n".join(lines)


def _read(file: Path) -> Texts:
    try:
        written = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        return msgspec.convert(written, Texts)
    except UnicodeError:
        raise PromptError(f"cannot read {file}: save it as UTF-8") from None
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise PromptError(f"cannot read {file}: {error}") from None
