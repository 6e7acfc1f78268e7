"""Compiles the kernels, and writes them as C++ arrays. usage: embed.py NVCC SOURCE OUTPUT all|oldest|hopper

A toolkit makes machine code only for the GPUs and drivers of its own generation. So the kernels are also embedded as
PTX that is marked for the oldest GPU of CUDA 12. The machine code is made from that PTX, which proves that it has no
newer instruction. Hopper's own instructions run on no other GPU, so their kernel is machine code alone.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def as_array(name: str, data: bytes) -> str:
    escaped = "".join(f"\\{byte:o}" for byte in data)
    return f'alignas(16) extern const unsigned char {name}[] = "{escaped}";\n'


def embed_for_hopper(compile_: list[str], source: list[str], folder: Path) -> str:
    cubin = folder / "kernel.cubin"
    subprocess.run([*compile_, *source, "--cubin", "-gencode=arch=compute_90a,code=sm_90a", "-o", cubin], check=True)
    return as_array("kSplitCode", cubin.read_bytes())


def embed_for_any_gpu(compile_: list[str], source: list[str], folder: Path, oldest_only: bool) -> str:
    ptx, fatbin = folder / "kernels.ptx", folder / "kernels.fatbin"
    subprocess.run([*compile_, *source, "--ptx", "-o", ptx], check=True)
    text = re.sub(r"(?m)^\.version .*", ".version 7.0", ptx.read_text())
    text = re.sub(r"(?m)^\.target .*", ".target sm_50", text)
    text = re.sub(r'\.pragma "used_bytes_mask.*', "", text)  # only a hint
    ptx.write_text(text)
    # Code for x.0 runs on every x.y.
    known = subprocess.run([compile_[0], "--list-gpu-code"], check=True, capture_output=True, text=True).stdout.split()
    oldest = min(known, key=lambda code: int(code[3:]))
    wanted = [code for code in known if code == oldest or (code.endswith("0") and not oldest_only)]
    codes = [f"-gencode=arch=compute_{code[3:]},code={code}" for code in wanted]
    subprocess.run([*compile_, "--fatbin", "-Xfatbin=-compress-all", *codes, ptx, "-o", fatbin], check=True)
    return as_array("kMachineCode", fatbin.read_bytes()) + as_array("kPortableCode", text.encode())


def main(nvcc: str, kernels: str, output: str, gpus: str) -> None:
    # The host's compiler only preprocesses, so its version does not matter.
    compile_ = [nvcc, "-std=c++17", "--allow-unsupported-compiler", "-Wno-deprecated-gpu-targets"]
    source = [f"-I{Path(__file__).parents[2]}", "-MD", "-MF", f"{output}.d", "-MT", output, kernels]
    with tempfile.TemporaryDirectory() as scratch:
        if gpus == "hopper":
            arrays = embed_for_hopper(compile_, source, Path(scratch))
        else:
            arrays = embed_for_any_gpu(compile_, source, Path(scratch), gpus == "oldest")
    Path(output).write_text(f"namespace gpublas::gpu::cuda {{\n{arrays}}}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
