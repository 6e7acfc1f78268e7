"""EXPECTED_GPU says that a GPU, or the stand-in for one, must be usable."""

import os
import subprocess
import sys
import textwrap

import gpublas
import pytest


@pytest.fixture
def gpu():
    if not os.environ.get("EXPECTED_GPU"):
        pytest.skip("no GPU is expected")
    with gpublas.mode("gpu"):
        yield


@pytest.fixture
def python(tmp_path):
    """Runs a script in a fresh process, and gives what it has printed."""

    def run(code, *arguments, before=(), status=0, **settings):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(code))
        finished = subprocess.run(
            [sys.executable, *before, script, *arguments],
            check=False,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert finished.returncode == status, finished.stdout + finished.stderr
        return finished

    return run
