"""Text as a search compares it: without case, accents or apostrophes."""

import re
import unicodedata

_APOSTROPHES = re.compile("['`\u00b4\u02bb\u02bc\u2018\u2019\u2032]")
# Of Latin, Greek and Cyrillic, then Hebrew's and Arabic's vowels. Other scripts' marks are letters.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bc\u064b-\u065f]")
_UNDIVIDED = {"æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øłđðħ\u0131", "olddhi", strict=True))
"""Letters that Unicode does not split into a plain one and a mark."""

_PLAIN = str.maketrans(_UNDIVIDED)


def folded(text: str) -> str:
    text = _APOSTROPHES.sub("", text)
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return text.lower() if text.isascii() else text.translate(_PLAIN)


def search_words(text: str) -> list[str]:
    """Punctuation between words is dropped, so that `Strauß, Margaret` finds Margaret Strauß."""
    return re.findall(r"[^\s,;]+", folded(text))


def same_name(one: str, other: str) -> bool:
    """Spacing does not matter either."""
    return "".join(folded(one).split()) == "".join(folded(other).split())
