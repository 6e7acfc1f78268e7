"""PyTorch's wheel has no test files, but it has their inputs: the samples of its operator database.

usage: torch_samples.py record|compare FILE
On the CPU, `compare` asks for the recorded bits. With GPUBLAS_MODE=gpu it allows for rounding.
"""

import os
import sys

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

PRODUCTS = {
    "dot",
    "vdot",
    "mm",
    "mv",
    "bmm",
    "matmul",
    "addmm",
    "addmv",
    "addr",
    "baddbmm",
    "addbmm",
    "inner",
    "einsum",
}
SOLVERS = {"cholesky", "cholesky_solve", "cholesky_inverse", "lu", "lu_solve", "geqrf", "ormqr", "triangular_solve"}
# Each of their vectors may have any phase.
UP_TO_PHASE = {"linalg.eigh", "linalg.eig", "linalg.svd"}
TYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def results_of(op, dtype):
    torch.manual_seed(0)
    for sample in op.sample_inputs("cpu", dtype):
        try:
            yield [r for r in tree_leaves(op(sample.input, *sample.args, **sample.kwargs)) if torch.is_tensor(r)]
        except RuntimeError as error:
            yield type(error).__name__


def agree(name, got, wanted):
    if isinstance(got, str) or isinstance(wanted, str):
        return got == wanted
    for x, y in zip(got, wanted, strict=True):
        rounds = os.environ.get("GPUBLAS_MODE") == "gpu" and (y.is_floating_point() or y.is_complex()) and y.numel() > 0
        if rounds and name in UP_TO_PHASE:
            x, y = x.abs(), y.abs()
        tolerance = torch.finfo(y.dtype).eps ** 0.5 * max(y.abs().nan_to_num(0, 0, 0).max().item(), 1) if rounds else 0
        if x.shape != y.shape or not torch.allclose(x, y, rtol=0, atol=tolerance, equal_nan=True):
            return False
    return True


results = {
    (op.name, op.variant_test_name, str(dtype), number): result
    for op in op_db
    if op.name.startswith("linalg.") or op.name in PRODUCTS | SOLVERS
    for dtype in TYPES
    if dtype in op.supported_dtypes("cpu")
    for number, result in enumerate(results_of(op, dtype))
}
if sys.argv[1] == "record":
    torch.save(results, sys.argv[2])
else:
    recorded = torch.load(sys.argv[2])
    different = [key for key in recorded if not agree(key[0], results[key], recorded[key])]
    print(*different, f"{len(recorded)} samples, {len(different)} differ", sep="\n")
    sys.exit(1 if different else 0)
