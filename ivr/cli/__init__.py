"""The `voiceline` command. Each command imports what it needs as it runs, to start quickly."""

import atexit
import gc
import io
import os
import sys

from voiceline.ivr.errors import FaultError, InputError

NOT_ACCEPTED, REFUSED, FAULT = 1, 2, 3
BRIEF_COMMANDS = {
    *("alerts", "audit", "calls", "challenge", "compare", "customer", "demo", "doctor", "dtmf"),
    *("enrol", "explain", "group", "operator", "report", "token", "verify", "who"),
}


def main() -> None:
    # Our matrices are small, and starting a pool of BLAS threads costs more than it gains.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the imports for garbage, as they load and again at exit, would take a quarter of a
    # brief command's time, and it allocates little else.
    atexit.register(gc.freeze)
    if BRIEF_COMMANDS.intersection(sys.argv[1:2]):
        gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    from voiceline.ivr.cli.app import app
    from voiceline.ivr.logs import show_compiling

    show_compiling()

    try:
        app(prog_name="voiceline")
    except Exception as error:
        sys.exit(complain(error))


def complain(error: Exception) -> int:
    """Name the cause in one line, and give the exit status that it deserves."""
    from voiceline.dsp.engines import EngineError
    from voiceline.dsp.files import AudioError
    from voiceline.hardware.errors import LineError
    from voiceline.prompts.texts import PromptError
    from voiceline.store.errors import StoreError

    if os.environ.get("VOICELINE_TRACEBACK"):
        raise error
    refused = isinstance(error, InputError | AudioError | LineError | PromptError | UnicodeError)
    explained = refused or isinstance(error, EngineError | FaultError | StoreError | OSError)
    message = " ".join((str(error) if explained else repr(error)).splitlines())
    print(f"voiceline: {'' if refused else 'fault: '}{message}", file=sys.stderr)
    return REFUSED if refused else FAULT
