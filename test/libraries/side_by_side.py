"""Packages that each bring a BLAS give the bits that they give without gpublas, in any order of importing.

Run under `gpublas run`, it starts itself again with the preload, with gpublas.install(), and with neither.
"""

import hashlib
import importlib
import importlib.util
import os
import subprocess
import sys


def with_numpy(np):
    a = np.sin(np.arange(360_000.0)).reshape(600, 600) + 30 * np.eye(600)
    long = np.sin(np.arange(3_000_000, dtype=np.float32))
    z = a + 1j * a.T
    return [
        a @ a.T,
        z.conj().T @ z[0],
        np.vdot(z, z.T),
        long @ long,
        np.linalg.solve(a, a.T),
        np.linalg.eigh(a + a.T)[0],
    ]


def with_torch(torch):
    x, y = torch.tensor([1 + 2j]), torch.tensor([3 + 4j])
    assert torch.vdot(x, y) == 11 - 2j and torch.dot(x.cdouble(), y.cdouble()) == -5 + 10j
    a = torch.sin(torch.arange(360_000.0)).reshape(600, 600) + 30 * torch.eye(600)
    batch = a.reshape(36, 100, 100)
    return [r.numpy() for r in (a @ a, a @ a[0], a.flatten() @ a.flatten(), batch @ batch, torch.linalg.solve(a, a.T))]


def with_cvxopt(cvxopt):
    a = cvxopt.sin(cvxopt.matrix(range(90_000), (300, 300), "d"))
    return [a * a, a * a[:, 0]]


def with_pyscf(_):
    np, lib = importlib.import_module("numpy"), importlib.import_module("pyscf.lib")
    lib.num_threads(1)  # its threads add their parts in the order in which they finish
    a = np.sin(np.arange(90_000.0)).reshape(300, 300)
    return [lib.dot(a, a), lib.dot(a + 1j, a - 2j)]


USES = {"numpy": with_numpy, "torch": with_torch, "cvxopt": with_cvxopt, "pyscf": with_pyscf}


def print_digests(names):
    # Some packages come before it, and the rest after.
    if os.environ.get("INSTALL_AFTER"):
        for name in names[: int(os.environ["INSTALL_AFTER"])]:
            importlib.import_module(name)
        importlib.import_module("gpublas").install()
    for name in names:
        for result in USES[name](importlib.import_module(name)):
            print(name, hashlib.sha256(memoryview(result).tobytes()).hexdigest())


def run(names, **settings):
    command = [sys.executable, __file__, *names]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def hosts_in(expected, logged):
    assert logged.stdout == expected and "passed through" not in logged.stderr, logged.stderr
    return {line.rsplit("/", 1)[1] for line in logged.stderr.splitlines() if "host BLAS" in line}


def compare(names):
    alone = run(names, LD_PRELOAD="").stdout
    assert run(names, GPUBLAS_MODE="cpu").stdout == alone, names
    hosts = hosts_in(alone, run(names, GPUBLAS_MODE="cpu", GPUBLAS_LOG="summary"))
    late = run(names, GPUBLAS_MODE="cpu", GPUBLAS_LOG="summary", LD_PRELOAD="", INSTALL_AFTER=str(len(names) // 2))
    assert hosts_in(alone, late) == hosts, late.stderr
    print(*names, "->", *sorted(hosts))
    return hosts


if len(sys.argv) > 1:
    print_digests(sys.argv[1:])
else:
    present = [name for name in ("cvxopt", "pyscf", "numpy", "torch") if importlib.util.find_spec(name)]
    # A conda environment has one BLAS for all.
    shared = os.path.isdir(os.path.join(sys.prefix, "conda-meta"))
    for order in (present, present[::-1]):
        hosts = compare(order)
        assert len(hosts) == len(present) or shared
