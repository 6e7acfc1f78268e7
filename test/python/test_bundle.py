"""A program that PyInstaller has frozen."""

import importlib.metadata
import os
import subprocess
import sys

import pytest
from gpublas._library import pyinstaller_hooks

PROGRAM = """
import multiprocessing, sys
import gpublas

def multiply(order):
    import numpy as np
    return (np.ones((order, order)) @ np.ones((order, order)))[0, 0]

if __name__ == "__main__":
    multiprocessing.freeze_support()
    gpublas.install()
    import threadpoolctl
    [ours] = [each for each in threadpoolctl.threadpool_info() if each["internal_api"] == "gpublas"]
    assert ours["filepath"].startswith(sys._MEIPASS), ours
    assert gpublas.info().details
    with gpublas.profile(quiet=True) as p:
        assert multiply(300) == 300
        for method in ("fork", "spawn", "forkserver"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                assert pool.apply(multiply, [300]) == 300
    print(p.calls("dgemm"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("options", [[], ["--collect-all=gpublas", "--onefile"]])
def test_it_works_in_a_bundle(tmp_path, options):
    pytest.importorskip("PyInstaller")
    (tmp_path / "program.py").write_text(PROGRAM)
    # Only an installed wheel can name its hook.
    if not any(wheel.metadata["Name"] == "gpublas" for wheel in importlib.metadata.distributions()):
        options = [*options, "--additional-hooks-dir", *pyinstaller_hooks()]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=ERROR", *options, "program.py"], cwd=tmp_path, check=True
    )
    [program] = [path for path in (tmp_path / "dist").rglob("program") if path.is_file()]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    finished = subprocess.run([program], env=environment, stdout=subprocess.PIPE, text=True, timeout=300, check=True)
    assert finished.stdout == "4\n"
