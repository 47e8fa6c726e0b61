"""voiceline's Python API; see docs/python.md. Each name is imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsp.audio import Audio as Audio
    from dsp.dtmf import decode_keys as decode_keys
    from dsp.files import read_audio as read_audio
    from ivr.customers import Customers as Customers
    from ivr.errors import FaultError as FaultError
    from ivr.errors import InputError as InputError
    from ivr.home import Home as Home
    from ivr.replaying import replay as replay
    from ivr.scoring import score_lists as score_lists
    from ivr.settings import Settings as Settings
    from ivr.verifier import Verifier as Verifier
    from store.calls import Verdict as Verdict
    from store.errors import StoreError as StoreError

_MODULES = {
    "Audio": "dsp.audio",
    "Customers": "ivr.customers",
    "FaultError": "ivr.errors",
    "Home": "ivr.home",
    "InputError": "ivr.errors",
    "Settings": "ivr.settings",
    "StoreError": "store.errors",
    "Verdict": "store.calls",
    "Verifier": "ivr.verifier",
    "decode_keys": "dsp.dtmf",
    "read_audio": "dsp.files",
    "replay": "ivr.replaying",
    "score_lists": "ivr.scoring",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ivr' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
