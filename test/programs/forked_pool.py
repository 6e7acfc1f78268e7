"""NumPy under multiprocessing with fork: before the GPU has started, after it has, and while a thread is in a call."""

import ctypes
import multiprocessing
import threading

import numpy as np

counter = ctypes.CDLL(None).gpublas_counter
counter.restype = ctypes.c_uint64


def product_used_gpu(seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(-3, 4, (2, 200, 200))
    before = counter(0)
    assert np.array_equal(a.astype(float) @ b.astype(float), a @ b)
    return counter(0) > before


def products_in_children():
    with multiprocessing.get_context("fork").Pool(3) as pool:
        return pool.map_async(product_used_gpu, range(6)).get(timeout=100)


def products_until(stop):
    ones = np.ones((300, 300))
    while not stop.is_set():
        assert (ones @ ones == 300).all()


def fork_beside_a_busy_thread(on_gpu):
    stop = threading.Event()
    failures = []
    threading.excepthook = failures.append
    busy = threading.Thread(target=products_until, args=[stop], daemon=True)
    busy.start()
    for _ in range(4):
        assert products_in_children() == [on_gpu] * 6
    stop.set()
    busy.join(timeout=100)
    assert not busy.is_alive() and not failures


# NumPy multiplies as it is imported, so the GPU is asked for only now.
set_mode = ctypes.CDLL(None).gpublas_set_mode
set_mode(2)
assert all(products_in_children())
assert product_used_gpu(0)
fork_beside_a_busy_thread(True)
assert product_used_gpu(1)
set_mode(1)
fork_beside_a_busy_thread(False)
