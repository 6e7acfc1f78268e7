"""threadpoolctl lists gpublas, and its limits and NumPy's floating-point errors hold whichever executor serves."""

import os
import subprocess
import sys
import time

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits


def own_threads():
    (pool,) = [pool for pool in threadpool_info() if pool["internal_api"] == "gpublas"]
    return pool["num_threads"]


def raises_overflow(x):
    try:
        with np.errstate(over="raise"):
            x @ x
    except FloatingPointError:
        return True
    return False


x = np.ones(8_000_000, dtype=np.float32)
before = own_threads()
with threadpool_limits(1):
    assert own_threads() == 1
    time.sleep(0.3)  # OpenBLAS's new threads spin for a while
    others_began = time.process_time() - time.thread_time()
    for _ in range(20):
        assert x @ x == x.size
    assert time.process_time() - time.thread_time() - others_began < 0.002
assert own_threads() == before

x[-3:] = 1e30
assert raises_overflow(x)
assert not any("gpublas-python" in folder for folder in sys.path)

if os.environ.get("GPUBLAS_CPU_BLAS") != "builtin":
    subprocess.run([sys.executable, __file__], env=os.environ | {"GPUBLAS_CPU_BLAS": "builtin"}, check=True)
