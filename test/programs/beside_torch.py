"""PyTorch uses CUDA itself, on streams and in a graph, while NumPy's products go through gpublas."""

import ctypes
import sys

import numpy as np
import torch

if not torch.cuda.is_available():
    print("skipped: this PyTorch cannot use a GPU")
    sys.exit(77)

library = ctypes.CDLL(None)
library.gpublas_counter.restype = ctypes.c_uint64
ones = np.ones((1000, 1000))


def product_through_gpublas():
    before = library.gpublas_counter(0)
    assert (ones @ ones == 1000).all()
    assert library.gpublas_counter(0) == before + 1


on_gpu = torch.ones(2000, 2000, device="cuda")
library.gpublas_set_mode(2)
stream = torch.cuda.Stream()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream):
    for _ in range(5):
        queued = on_gpu @ on_gpu
        product_through_gpublas()
        assert torch.cuda.current_stream() == stream and (queued == 2000).all().item()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    captured = on_gpu + on_gpu
    library.gpublas_release_gpu_memory()
    product_through_gpublas()
graph.replay()
assert (captured == 2).all().item()

on_cpu = torch.ones(1000, 1000, dtype=torch.float64)
assert (on_cpu @ on_cpu == 1000).all().item()
torch.cuda.synchronize()
assert library.gpublas_counter(3) == 0
