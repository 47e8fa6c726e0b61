"""The files that make up a home besides its store and key, as a backup takes and returns them."""

import logging
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from voiceline.ivr.errors import FaultError
from voiceline.ivr.home import Home
from voiceline.store.files import keep_owner, replacing
from voiceline.store.restore import Restored

log = logging.getLogger(__name__)

BESIDE = ".restored"
"""Ends the name of the backup's copy, where a new home already has another file."""


def gather(home: Home) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the home, and its content. Whatever is left out is reported."""
    root = _absolute(home.path)
    for path in dict.fromkeys(map(_absolute, _in_use(home))):
        if not path.exists():
            continue
        if not path.is_relative_to(root):
            log.warning("the backup does not hold %s, which is outside the home", path)
        elif not path.is_dir():
            try:
                yield path.relative_to(root).as_posix(), path.read_bytes()
            except OSError as error:
                log.warning("the backup does not hold %s: %s", path, error.strerror)


def put_back(home: Home, files: Iterable[tuple[str, bytes]], done: Restored) -> None:
    """Write those that are missing. No file of the home's own is ever written over."""
    root = _absolute(home.path)
    for name, content in files:
        if not (path := _absolute(root / name)).is_relative_to(root):
            log.warning("%r was not restored, since it is outside the home", name)
            continue
        try:
            if not path.exists():
                _write(path, _own_database(home, content) if _is_config(home, path) else content)
                done.files.append(name)
            elif path.read_bytes() != content:
                done.differing_files.append(name)
                if done.whole:
                    _write(path.with_name(path.name + BESIDE), content)
        except OSError as error:
            raise FaultError(
                f"the store is restored, but not {path}: {error.strerror};"
                " mend that, and restore again with --replace"
            ) from None


def _in_use(home: Home) -> Iterator[Path]:
    """By the settings, since a home may also hold exports, codes and earlier backups."""
    settings = home.settings
    yield home.config_file
    yield from _prompts(home)
    for name in filter(None, (settings.web.certificate, settings.web.private_key)):
        yield home.path / name
    if settings.model:
        from voiceline.dsp.engines.fused.model import fusion_file

        model = Path(settings.model)
        yield from (model, fusion_file(model), *sorted(model.parent.glob("*.onnx.data")))


def _prompts(home: Home) -> Iterator[Path]:
    yield (folder := _absolute(home.prompts_folder))
    if folder.is_dir() and folder.is_relative_to(_absolute(home.path)):
        from voiceline.dsp.files import AUDIO_SUFFIXES

        for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
            if path.suffix.lower() in {*AUDIO_SUFFIXES, ".toml"}:
                yield path


def _is_config(home: Home, path: Path) -> bool:
    return path == _absolute(home.config_file)


def _own_database(home: Home, config: bytes) -> bytes:
    """Settings that named another database would leave the restored store unused."""
    named = tomllib.loads(config.decode("utf-8-sig")).get("database_url")
    if not named or named == home.settings.database_url:
        return config
    log.warning(
        "database_url is commented out in %s, since the store was not restored to that database;"
        " `voiceline copy-to` moves it to PostgreSQL",
        home.config_file,
    )
    return re.sub(
        rb"""(?m)^(\xef\xbb\xbf)?(?=[ \t]*["']?database_url["']?[ \t]*=)""", b"# ", config
    )


def _write(path: Path, content: bytes) -> None:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(0o700)
            keep_owner(folder, of=folder)
    with replacing(path) as draft:
        draft.write_bytes(content)
        keep_owner(draft, of=path)


def _absolute(path: Path) -> Path:
    """With no `..`, but through no link: a link in the home counts as a file of the home."""
    return Path(os.path.normpath(path.absolute()))
