"""Each test has a temporary folder of its own, and so its own services and its own stand-in GPU."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

COMMAND, LIBRARY, SCENES = (os.environ[name] for name in ("COMMAND", "LIBRARY", "SCENES"))
ON_STAND_IN = "standin" in os.environ.get("LD_LIBRARY_PATH", "")
stand_in_only = pytest.mark.skipif(not ON_STAND_IN, reason="only the stand-in for CUDA can be made to do this")

# What each client begins with. Its results are whole numbers, and so exact on either side.
PRELUDE = """
import ctypes, os, signal, sys, time
import numpy as np

gpublas = ctypes.CDLL(None)
gpublas.gpublas_counter.restype = ctypes.c_uint64


def product(order=300):
    "Says whether the GPU completed it."
    ones, before = np.ones((order, order)), gpublas.gpublas_counter(0)
    assert (ones @ ones.copy() == order).all()
    return gpublas.gpublas_counter(0) > before


def force_gpu():
    gpublas.gpublas_set_mode(2)


def pause():
    "Until the test lets it go on."
    print("paused", flush=True)
    sys.stdin.readline()
"""


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return result


class Machine:
    def __init__(self, root):
        self.root = root
        self.folder = root / f"gpublas-{os.geteuid()}"
        self.environment = {**os.environ, "TMPDIR": str(root), "STANDIN_GPU": str(root / "gpu")}
        self.started = []

    def start(self, command, settings=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = self.environment | (settings or {})
        self.started.append(subprocess.Popen(command, env=environment, text=True, **pipes | options))
        return self.started[-1]

    def run(self, command, settings=None, status=0, **options):
        """Returns its stdout and stderr."""
        return self.finish(self.start(command, settings, **options), status)

    @staticmethod
    def finish(process, status=0):
        output = process.communicate(timeout=200)
        assert process.returncode == status, output
        return output

    @staticmethod
    def python(code):
        """A command that preloads the library, but starts no service ahead."""
        return ["env", f"LD_PRELOAD={LIBRARY}", sys.executable, "-c", PRELUDE + textwrap.dedent(code)]

    def run_python(self, code, settings=None):
        """Returns its stderr."""
        return self.run(self.python(code), settings)[1]

    def start_paused(self, code, settings=None):
        process = self.start(self.python(code), settings)
        assert process.stdout.readline() == "paused\n", process.communicate()
        return process

    def services(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                words = (process / "cmdline").read_text().split("\0")
            except OSError:
                continue
            if words[0] == "gpublas-service" and str(self.folder) in words:
                found.append(int(process.name))
        return found

    def service(self):
        (only,) = wait_until(self.services)
        return only

    def info(self, settings=None):
        return self.run([COMMAND, "info", "--brief"], settings)[0]

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        for service in self.services():
            os.kill(service, signal.SIGKILL)


@pytest.fixture
def machine(tmp_path):
    own = Machine(tmp_path)
    yield own
    own.close()
