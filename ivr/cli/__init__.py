"""The `voiceline` command. Each command imports what it needs as it runs, to start quickly."""

import os
import sys

from ivr.errors import FaultError, InputError

NOT_ACCEPTED, REFUSED, FAULT = 1, 2, 3


def main() -> None:
    # Our matrices are small, and starting a pool of BLAS threads costs more than it gains.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ivr.cli.app import app

    try:
        app(prog_name="voiceline")
    except Exception as error:
        sys.exit(complain(error))


def complain(error: Exception) -> int:
    """Name the cause in one line, and give the exit status that it deserves."""
    from dsp.files import AudioError
    from hardware.errors import LineError
    from store.errors import StoreError

    if os.environ.get("VOICELINE_TRACEBACK"):
        raise error
    refused = isinstance(error, InputError | AudioError | LineError)
    explained = refused or isinstance(error, FaultError | StoreError | OSError)
    message = " ".join((str(error) if explained else repr(error)).splitlines())
    print(f"voiceline: {'' if refused else 'fault: '}{message}", file=sys.stderr)
    return REFUSED if refused else FAULT
