"""voiceline's Python API; see docs/python.md. Each name is imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voiceline.dsp.audio import Audio as Audio
    from voiceline.dsp.files import read_audio as read_audio
    from voiceline.dsp.signalling.dtmf import decode_keys as decode_keys
    from voiceline.dsp.simulation.linemodel import LineModel as LineModel
    from voiceline.hardware.simulation.caller import Listen as Listen
    from voiceline.hardware.simulation.caller import TalkOver as TalkOver
    from voiceline.hardware.simulation.caller import Wait as Wait
    from voiceline.ivr.admin.calls import Calls as Calls
    from voiceline.ivr.admin.customers import Customers as Customers
    from voiceline.ivr.admin.groups import Groups as Groups
    from voiceline.ivr.alerts import recent_alerts as recent_alerts
    from voiceline.ivr.errors import FaultError as FaultError
    from voiceline.ivr.errors import InputError as InputError
    from voiceline.ivr.evaluation.blind import score_lists as score_lists
    from voiceline.ivr.home import Home as Home
    from voiceline.ivr.replay.driver import replay as replay
    from voiceline.ivr.settings import Settings as Settings
    from voiceline.ivr.simulation.simulator import HangUp as HangUp
    from voiceline.ivr.simulation.simulator import SimulatedCall as SimulatedCall
    from voiceline.ivr.simulation.simulator import Simulator as Simulator
    from voiceline.ivr.simulation.speaker import Speaker as Speaker
    from voiceline.ivr.verification.verifier import Verifier as Verifier
    from voiceline.store.calls import Verdict as Verdict
    from voiceline.store.errors import StoreError as StoreError

_MODULES = {
    "Audio": "voiceline.dsp.audio",
    "Calls": "voiceline.ivr.admin.calls",
    "Customers": "voiceline.ivr.admin.customers",
    "FaultError": "voiceline.ivr.errors",
    "Groups": "voiceline.ivr.admin.groups",
    "HangUp": "voiceline.ivr.simulation.simulator",
    "Home": "voiceline.ivr.home",
    "InputError": "voiceline.ivr.errors",
    "LineModel": "voiceline.dsp.simulation.linemodel",
    "Listen": "voiceline.hardware.simulation.caller",
    "Settings": "voiceline.ivr.settings",
    "SimulatedCall": "voiceline.ivr.simulation.simulator",
    "Simulator": "voiceline.ivr.simulation.simulator",
    "Speaker": "voiceline.ivr.simulation.speaker",
    "StoreError": "voiceline.store.errors",
    "TalkOver": "voiceline.hardware.simulation.caller",
    "Verdict": "voiceline.store.calls",
    "Verifier": "voiceline.ivr.verification.verifier",
    "Wait": "voiceline.hardware.simulation.caller",
    "decode_keys": "voiceline.dsp.signalling.dtmf",
    "read_audio": "voiceline.dsp.files",
    "recent_alerts": "voiceline.ivr.alerts",
    "replay": "voiceline.ivr.replay.driver",
    "score_lists": "voiceline.ivr.evaluation.blind",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'voiceline' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
