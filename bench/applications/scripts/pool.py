"""Prints the sum of 64 simulations in a pool of processes. usage: pool.py fork|spawn WORKERS ORDER"""

import multiprocessing
import sys

from programs import simulate

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(int(sys.argv[2])) as pool:
        print(sum(pool.map(simulate, [(int(sys.argv[3]), seed) for seed in range(64)], chunksize=1)))
