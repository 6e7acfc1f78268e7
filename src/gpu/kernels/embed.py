"""Compiles the kernels, and writes them as C++ arrays. usage: embed.py NVCC SOURCE OUTPUT [--oldest-only]

A toolkit makes machine code only for the GPUs and drivers of its own generation. So the kernels are also embedded as
PTX that is marked for the oldest GPU of CUDA 12. The machine code is made from that PTX, which proves that it has no
newer instruction.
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


def embed(nvcc: str, source: str, output: str, folder: Path, oldest_only: bool) -> str:
    ptx, fatbin = folder / "kernels.ptx", folder / "kernels.fatbin"
    # The host's compiler only preprocesses, so its version does not matter.
    compile_ = [nvcc, "-std=c++17", "--allow-unsupported-compiler", "-Wno-deprecated-gpu-targets"]
    headers = [f"-I{Path(source).parents[2]}", "-MD", "-MF", f"{output}.d", "-MT", output]
    subprocess.run([*compile_, *headers, "--ptx", source, "-o", ptx], check=True)
    text = re.sub(r"(?m)^\.version .*", ".version 7.0", ptx.read_text())
    text = re.sub(r"(?m)^\.target .*", ".target sm_50", text)
    text = re.sub(r'\.pragma "used_bytes_mask.*', "", text)  # only a hint
    ptx.write_text(text)
    # Code for x.0 runs on every x.y.
    known = subprocess.run([nvcc, "--list-gpu-code"], check=True, capture_output=True, text=True).stdout.split()
    oldest = min(known, key=lambda code: int(code[3:]))
    wanted = [code for code in known if code == oldest or (code.endswith("0") and not oldest_only)]
    codes = [f"-gencode=arch=compute_{code[3:]},code={code}" for code in wanted]
    subprocess.run([*compile_, "--fatbin", "-Xfatbin=-compress-all", *codes, ptx, "-o", fatbin], check=True)
    arrays = as_array("kMachineCode", fatbin.read_bytes()) + as_array("kPortableCode", text.encode())
    return f"namespace gpublas::gpu::cuda {{\n{arrays}}}\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compiler, kernels, target = sys.argv[1:4]
        Path(target).write_text(embed(compiler, kernels, target, Path(scratch), "--oldest-only" in sys.argv))
