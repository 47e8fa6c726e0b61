"""Labelled speech on disk: who said each take of one phrase."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from voiceline.ivr.errors import InputError
from voiceline.ivr.lists import listed_file, read_list
from voiceline.ivr.lists.table import ListRow
from voiceline.ivr.replay.driver import recordings_in
from voiceline.ivr.verification.digits import LENGTH

_SPEAKER_TAKE = re.compile(r"(.*[^-_ ])[-_ ]+[^-_ ]+")


def read_corpus(path: Path) -> dict[str, list[Path]]:
    """Each speaker's takes, from a folder for each, files named speaker-take, or a CSV list.

    Takes are in the order of the list, or else of their names, with 2 before 10.
    """
    corpus = defaultdict(list)
    listed = ((speaker, file) for speaker, file, digits in _in_list(path) if not digits)
    for speaker, file in _in_folder(path) if path.is_dir() else listed:
        corpus[speaker].append(file)
    return {speaker: corpus[speaker] for speaker in sorted(corpus, key=_naturally)}


def read_strings(path: Path) -> dict[str, list[tuple[Path, str]]]:
    """Each speaker's strings, with their digits: the rows of a list that have any."""
    corpus = defaultdict(list)
    for speaker, file, digits in () if path.is_dir() else _in_list(path):
        if digits:
            corpus[speaker].append((file, digits))
    return {speaker: corpus[speaker] for speaker in sorted(corpus, key=_naturally)}


def has_digits(rows: Sequence[ListRow]) -> bool:
    """Whether any row names digits, in which case all must."""
    if not any(row.cells["digits"] for row in rows):
        return False
    for where, cells in rows:
        if not re.fullmatch("[0-9]" * LENGTH, cells["digits"]):
            raise InputError(
                f"{where}: every row of both lists needs {LENGTH} digits, such as 07438,"
                f" not {cells['digits']!r:.40}"
            )
    return True


def _in_folder(folder: Path) -> Iterator[tuple[str, Path]]:
    found = (file.relative_to(folder) for file in recordings_in([folder]))
    files = [file for file in found if not any(part.startswith(".") for part in file.parts)]
    by_folder = any(len(file.parts) > 1 for file in files)
    for file in sorted(files, key=lambda file: _naturally(str(file))):
        if len(file.parts) > 1:
            yield file.parts[0], folder / file
        elif by_folder:
            raise InputError(f"{folder / file} is in no speaker's folder")
        elif name := _SPEAKER_TAKE.fullmatch(file.stem):
            yield name[1], folder / file
        else:
            raise InputError(
                f"{folder / file} names no speaker: call it speaker-take, "
                "or give each speaker a folder"
            )


def _in_list(path: Path) -> Iterator[tuple[str, Path, str]]:
    rows = read_list(path, ("file",), ("speaker", "customer", "digits"))
    has_digits([row for row in rows if row.cells["digits"]])
    for where, cells in rows:
        if not (speaker := cells["speaker"] or cells["customer"]):
            raise InputError(f"{where}: the speaker is missing")
        if not (file := listed_file(path, cells["file"])).is_file():
            raise InputError(f"{where}: there is no file {file}")
        yield speaker, file, cells["digits"]


def _naturally(name: str) -> list[str]:
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold()), name]
