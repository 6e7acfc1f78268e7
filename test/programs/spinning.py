"""OpenBLAS's idle threads sleep while another team works, and otherwise spin as they always did."""

import ctypes
import importlib
import os
import sys
import time
from pathlib import Path

CPU, GPU = 1, 2


def threads_started_by(module):
    before = set(os.listdir("/proc/self/task"))
    importlib.import_module(module)
    return set(os.listdir("/proc/self/task")) - before


def spins(team):
    return any(Path(f"/proc/self/task/{thread}/stat").read_text().rsplit(") ")[1][0] == "R" for thread in team)


def at_times(team, use, meanwhile, expected):
    """A busy machine can hide either state, but not again and again."""
    for _ in range(50):
        began = time.perf_counter()
        use()
        meanwhile()
        time.sleep(0.005)
        if spins(team) == expected and time.perf_counter() - began < 0.045:
            return True
    return False


of_numpy = threads_started_by("numpy")
of_scipy = threads_started_by("scipy.linalg")
if not of_numpy or os.uname().machine != "x86_64":
    print("skipped: it needs two cores of x86-64")
    sys.exit(77)
a = sys.modules["numpy"].ones((256, 256))
gpublas = ctypes.CDLL(None)
set_mode = gpublas.gpublas_set_mode
large = sys.modules["numpy"].ones((1100, 1000))


def in_numpy():
    assert (a @ a)[0, 0] == 256


def in_scipy():
    assert sys.modules["scipy.linalg"].blas.dgemm(1, a, a)[0, 0] == 256


def small_solver_in_scipy():
    assert sys.modules["scipy.linalg"].lapack.dgetrf(a[:100, :100])[2] == 2


def on_gpu():
    set_mode(GPU)
    in_numpy()
    set_mode(CPU)


def promising():
    set_mode(GPU)
    assert gpublas.gpublas_promise_unchanged(ctypes.c_void_p(large.ctypes.data), ctypes.c_size_t(large.nbytes))
    gpublas.gpublas_release_promise(ctypes.c_void_p(large.ctypes.data))
    set_mode(CPU)


set_mode(CPU)
for team, use, other in (of_numpy, in_numpy, in_scipy), (of_scipy, in_scipy, in_numpy):
    assert at_times(team, use, other, expected=False)
    assert at_times(team, use, use, expected=True)
small_solver_in_scipy()  # only later calls can take the shortcut
assert at_times(of_numpy, in_numpy, small_solver_in_scipy, expected=False)
set_mode(GPU)
if gpublas.gpublas_warm_up():
    set_mode(CPU)
    assert at_times(of_numpy, in_numpy, on_gpu, expected=False)
    assert at_times(of_numpy, in_numpy, promising, expected=False)
    assert at_times(of_numpy, in_numpy, in_numpy, expected=True)
