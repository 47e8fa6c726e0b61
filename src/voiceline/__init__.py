"""voiceline's Python API; see docs/python.md.

`__init__.pyi` lists its names. Each is imported when first used, so that commands start quickly.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

# Where git makes no symbolic links, a checkout's links to the five folders are plain files.
if Path(__file__).with_name("ivr").is_file():
    __path__.append(str(Path(__file__).parents[2]))

_IMPORTS = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
_MODULES = {alias.name: line.module for line in _IMPORTS for alias in line.names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'voiceline' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
