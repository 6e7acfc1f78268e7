"""Prints, as CSV, what the GPU service costs a program and the machine. usage: service_costs.py GPUBLAS_COMMAND"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import gpu_service

ROUNDS = 5
# For the service to free the last client's memory, and prepare the next one's.
REST_SECONDS = 1.0
FIRST_PRODUCT = """
from ctypes import CDLL, byref, c_double
from time import perf_counter
CDLL("libopenblas.so.0")  # as a program has its BLAS before its first call
library, one, result = CDLL(None), c_double(1), c_double()
began = perf_counter()
library.cblas_dgemm(102, 111, 111, 1, 1, 1, one, byref(one), 1, byref(one), 1, c_double(0), byref(result), 1)
print(perf_counter() - began if result.value == 1 and library.gpublas_counter(0) == 1 else "nan")
"""


def first_product(command: Path) -> float:
    launcher = [str(command), "run", "--mode", "gpu", "--"]
    return float(subprocess.check_output([*launcher, sys.executable, "-S", "-c", FIRST_PRODUCT]))


def used_mebibytes() -> float:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query).split()))


def main(command: Path) -> None:
    cold, warm, idle = [], [], []
    with gpu_service.of_our_own(command):
        for _ in range(ROUNDS):
            gpu_service.stop(command)
            before = used_mebibytes()
            cold.append(first_product(command))
            gpu_service.await_start(command)
            time.sleep(REST_SECONDS)
            idle.append(used_mebibytes() - before)
            warm.append(first_product(command))
    print("Cost,Median")
    print(f"Milliseconds for a first tiny product with no service running,{1e3 * statistics.median(cold):.0f}")
    print(f"The same with the service running,{1e3 * statistics.median(warm):.1f}")
    print(f"MiB of GPU memory that an idle service holds,{statistics.median(idle):.0f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"service_costs.py: {error}")
