"""Prints the mean squared distance to the ten nearest neighbours. usage: vector_search.py ivf|flat VECTORS.npy"""

import sys

import faiss
import numpy as np

is_exact, vectors = sys.argv[1] == "flat", np.load(sys.argv[2])
queries, base = np.split(vectors, [len(vectors) // 20])
index = faiss.index_factory(vectors.shape[1], "Flat" if is_exact else f"IVF{int(4 * len(vectors) ** 0.5)},Flat")
index.train(base)
index.add(base)
if not is_exact:
    faiss.extract_index_ivf(index).nprobe = 8
print(index.search(queries, 10)[0].mean(dtype=float))
