"""scripts/export_campp, with stand-ins for pip and for the program that exports the model."""

import os
import shutil
import subprocess
from pathlib import Path

# As `python -m venv FOLDER`, it makes a pip that does nothing and a python that "exports" a copy.
PYTHON = """#!/bin/sh
mkdir "$3/bin" && cd "$3/bin"
echo '#!/bin/sh' | tee pip > python
echo "cp \\"\\$3\\" '$3/campp.onnx'" >> python
chmod +x pip python
"""


def test_the_copy_is_made_again_only_when_its_exporter_changes(tmp_path):
    (scripts := tmp_path / "clone/scripts").mkdir(parents=True)
    script = shutil.copy(Path(__file__).parents[1] / "scripts/export_campp", scripts)
    (scripts.parent / "requirements-dev.txt").touch()
    (exporter := tmp_path / "shared/speech/campp.py").parent.mkdir(parents=True)
    (python := tmp_path / "python").write_text(PYTHON)
    python.chmod(0o700)

    def export(source, python):
        exporter.write_text(source)
        subprocess.run([script, tmp_path], env=os.environ | {"PYTHON": str(python)}, check=True)
        return (tmp_path / "campp.onnx").read_text()

    assert export("first", python) == export("first", "false") == "first"
    assert export("second", python) == "second"
