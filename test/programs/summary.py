"""The summary as a profiler, under `gpublas run`. usage: summary.py COMMAND"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.linalg

SCRIPT = os.path.abspath(__file__)


def multiply(order):
    a = np.ones((order, order))
    assert (a @ a.copy())[0, 0] == order


def pools():
    """The parent makes no product, and its workers are killed or end in os._exit."""
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.map(multiply, [300] * 4 + [100] * 300 + [10] * 1000)


def other_lapack():
    a, b = np.random.default_rng(1).random((2, 120, 120))
    aa, bb, q, z = scipy.linalg.qz(a, b)
    assert np.allclose(q @ aa @ z.T, a) and np.allclose(q @ bb @ z.T, b)
    values, vectors = scipy.linalg.eig(a + 1j * b, b)
    assert np.allclose((a + 1j * b) @ vectors, b @ vectors * values)


def timed_products():
    """Prints the seconds that it has spent in them."""
    a = np.ones((700, 700))
    b, c = a.copy(), a.copy()
    began = time.perf_counter()
    for _ in range(10):
        np.matmul(a, b, out=c)
    print(time.perf_counter() - began)
    time.sleep(0.3)
    os.chdir("/")


def run(scene, *options, **settings):
    command = [sys.argv[1], "run", *options, "--", sys.executable, SCRIPT, "--scene", scene.__name__]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OPENBLAS_NUM_THREADS": "1"} | settings
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True, timeout=200)


def profile(scene, **settings):
    path = Path('a "file".json')
    path.write_text("from an earlier run")
    finished = run(scene, "--json", str(path), **settings)
    assert finished.stderr == "", finished.stderr
    return json.loads(path.read_text()), finished.stdout


def rows(summary, routine):
    return [row for row in summary["routines"] if row["routine"] == routine]


def workers_are_included_and_counted_exactly():
    summary, _ = profile(pools, GPUBLAS_DEVICES="none")
    calls = {row["reason"]: row["calls"] for row in rows(summary, "dgemm")}
    assert calls == {"no_gpu": 3 * 4, "small": 3 * 1300}, calls
    assert 3 <= summary["processes"] <= 8 and summary["gpu"], summary


def routines_that_went_past_are_named():
    text = run(other_lapack, "--log", "summary").stderr
    lacking = {line.split()[1] for line in text.splitlines() if line.endswith("gpublas lacks this routine")}
    assert lacking == {"dgges", "zggev"} and text.count("of the run's") == 1, text


def the_share_is_that_of_the_calls():
    summary, seconds = profile(timed_products)
    assert abs(summary["seconds_inside"] - sum(row["seconds"] for row in summary["routines"])) < 0.02, summary
    assert 0.5 * float(seconds) < summary["seconds_inside"] < summary["run_seconds"] - 0.3, summary
    assert abs(summary["most_gain"] * (1 - summary["share_inside"]) - 1) < 1e-4, summary


def a_file_that_cannot_be_written_is_reported():
    assert "cannot write the summary to /dev/full" in run(other_lapack, GPUBLAS_JSON="/dev/full").stderr


if __name__ == "__main__":
    if sys.argv[1] == "--scene":
        globals()[sys.argv[2]]()
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            workers_are_included_and_counted_exactly()
            routines_that_went_past_are_named()
            the_share_is_that_of_the_calls()
            a_file_that_cannot_be_written_is_reported()
