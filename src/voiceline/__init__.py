"""voiceline's Python API; see docs/python.md. Each name is imported when first used."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voiceline.dsp.audio import Audio as Audio
    from voiceline.dsp.engines import register_engine as register_engine
    from voiceline.dsp.engines.account import Account as Account
    from voiceline.dsp.engines.account import Warp as Warp
    from voiceline.dsp.engines.base import Engine as Engine
    from voiceline.dsp.engines.base import Match as Match
    from voiceline.dsp.engines.base import Neighbour as Neighbour
    from voiceline.dsp.engines.base import NoSpeechError as NoSpeechError
    from voiceline.dsp.engines.base import Strictness as Strictness
    from voiceline.dsp.engines.base import TemplateError as TemplateError
    from voiceline.dsp.engines.base import Thresholds as Thresholds
    from voiceline.dsp.files import read_audio as read_audio
    from voiceline.dsp.signalling.dtmf import decode_keys as decode_keys
    from voiceline.dsp.simulation.linemodel import LineModel as LineModel
    from voiceline.hardware.simulation.caller import Listen as Listen
    from voiceline.hardware.simulation.caller import SlowKeys as SlowKeys
    from voiceline.hardware.simulation.caller import TalkOver as TalkOver
    from voiceline.hardware.simulation.caller import Wait as Wait
    from voiceline.ivr.admin.calls import Calls as Calls
    from voiceline.ivr.admin.customers import Customers as Customers
    from voiceline.ivr.admin.groups import Groups as Groups
    from voiceline.ivr.alerts import recent_alerts as recent_alerts
    from voiceline.ivr.errors import FaultError as FaultError
    from voiceline.ivr.errors import InputError as InputError
    from voiceline.ivr.evaluation.blind import score_lists as score_lists
    from voiceline.ivr.evaluation.calibration import calibrate as calibrate
    from voiceline.ivr.evaluation.explanation import explain as explain
    from voiceline.ivr.evaluation.study import evaluate as evaluate
    from voiceline.ivr.home import Home as Home
    from voiceline.ivr.replay.driver import replay as replay
    from voiceline.ivr.settings import Settings as Settings
    from voiceline.ivr.simulation.early import Early as Early
    from voiceline.ivr.simulation.habits import Habits as Habits
    from voiceline.ivr.simulation.simulator import HangUp as HangUp
    from voiceline.ivr.simulation.simulator import SimulatedCall as SimulatedCall
    from voiceline.ivr.simulation.simulator import Simulator as Simulator
    from voiceline.ivr.simulation.speaker import Speaker as Speaker
    from voiceline.ivr.verification.verifier import Verifier as Verifier
    from voiceline.store.calls import Verdict as Verdict
    from voiceline.store.errors import StoreError as StoreError

# Where git makes no symbolic links, a checkout's links to the five folders are plain files.
if Path(__file__).with_name("ivr").is_file():
    __path__.append(str(Path(__file__).parents[2]))

_MODULES = {
    "Account": "voiceline.dsp.engines.account",
    "Audio": "voiceline.dsp.audio",
    "Calls": "voiceline.ivr.admin.calls",
    "Customers": "voiceline.ivr.admin.customers",
    "Early": "voiceline.ivr.simulation.early",
    "Engine": "voiceline.dsp.engines.base",
    "FaultError": "voiceline.ivr.errors",
    "Groups": "voiceline.ivr.admin.groups",
    "Habits": "voiceline.ivr.simulation.habits",
    "HangUp": "voiceline.ivr.simulation.simulator",
    "Home": "voiceline.ivr.home",
    "InputError": "voiceline.ivr.errors",
    "LineModel": "voiceline.dsp.simulation.linemodel",
    "Listen": "voiceline.hardware.simulation.caller",
    "Match": "voiceline.dsp.engines.base",
    "Neighbour": "voiceline.dsp.engines.base",
    "NoSpeechError": "voiceline.dsp.engines.base",
    "Settings": "voiceline.ivr.settings",
    "SimulatedCall": "voiceline.ivr.simulation.simulator",
    "Simulator": "voiceline.ivr.simulation.simulator",
    "SlowKeys": "voiceline.hardware.simulation.caller",
    "Speaker": "voiceline.ivr.simulation.speaker",
    "StoreError": "voiceline.store.errors",
    "Strictness": "voiceline.dsp.engines.base",
    "TalkOver": "voiceline.hardware.simulation.caller",
    "TemplateError": "voiceline.dsp.engines.base",
    "Thresholds": "voiceline.dsp.engines.base",
    "Verdict": "voiceline.store.calls",
    "Verifier": "voiceline.ivr.verification.verifier",
    "Wait": "voiceline.hardware.simulation.caller",
    "Warp": "voiceline.dsp.engines.account",
    "calibrate": "voiceline.ivr.evaluation.calibration",
    "decode_keys": "voiceline.dsp.signalling.dtmf",
    "evaluate": "voiceline.ivr.evaluation.study",
    "explain": "voiceline.ivr.evaluation.explanation",
    "read_audio": "voiceline.dsp.files",
    "recent_alerts": "voiceline.ivr.alerts",
    "register_engine": "voiceline.dsp.engines",
    "replay": "voiceline.ivr.replay.driver",
    "score_lists": "voiceline.ivr.evaluation.blind",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'voiceline' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
