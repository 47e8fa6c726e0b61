import subprocess
import sys
from pathlib import Path

from voiceline.dsp import jit

MODULES = {
    "__init__": "",
    "constants": "GAIN = 2",
    "between": "from voiceline.constants import GAIN",
    "unrelated": "",
    "kernels": "from voiceline import between\nfrom voiceline.jit import kernel\n"
    "@kernel\ndef gain(): return between.GAIN",
    "jit": Path(jit.__file__).read_text(),
}
PROGRAM = """
from voiceline import unrelated
from voiceline.kernels import gain
print(gain(), "cached" if gain.stats.cache_hits else "compiled")
"""


def test_a_kernel_is_compiled_again_only_when_a_module_that_it_depends_on_changes(tmp_path):
    def run_with(**modules):
        for name, source in modules.items():
            (tmp_path / f"voiceline/{name}.py").write_text(source)
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    (tmp_path / "voiceline").mkdir()
    assert run_with(**MODULES) == "2 compiled"
    assert run_with(unrelated="GAIN = 4") == "2 cached"
    assert run_with(constants="GAIN = 3") == "3 compiled"
