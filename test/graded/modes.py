"""Running one computation on the host, forced onto the GPU, and in automatic mode."""

import ctypes
import dataclasses
import sys

import numpy as np

AUTO, CPU, GPU = 0, 1, 2
GPU_CALLS, REJECTED_RESULTS = 0, 8
NAMES = {GPU: "forced", AUTO: "automatic"}
# Of the host's error.
MOST_RATIO = 30

gpublas = ctypes.CDLL(None)
gpublas.gpublas_counter.restype = ctypes.c_uint64
if not gpublas.gpublas_warm_up():
    sys.exit("the GPU did not start")
gpublas.gpublas_set_mode(CPU)


@dataclasses.dataclass
class Run:
    result: object  # None if LAPACK reported a failure
    on_gpu: bool
    rejected: bool


def run(mode, compute):
    """All that `compute` asks of the BLAS and LAPACK must be the call under test."""
    before = [gpublas.gpublas_counter(each) for each in (GPU_CALLS, REJECTED_RESULTS)]
    gpublas.gpublas_set_mode(mode)
    try:
        result = compute()
    except np.linalg.LinAlgError:
        result = None
    gpublas.gpublas_set_mode(CPU)
    return Run(
        result, *(gpublas.gpublas_counter(each) > old for each, old in zip((GPU_CALLS, REJECTED_RESULTS), before))
    )
