"""What the benchmarks need to know to run a program, and running it."""

from __future__ import annotations

import argparse
import importlib.util
import math
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# Open MPI refuses root, as in a container, and counts cores without their hardware threads.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


class Unavailable(Exception):
    """Names what a program needs."""


class Failure(Exception):
    """A program has failed, or its results are wrong."""


@dataclass
class Job:
    command: Sequence[str | Path]
    # Each match of this pattern's group in the output is a result.
    results: str = r"(\S+)"
    # The file that has the output, unless that is stdout.
    output: str | None = None
    # Results agree if they are within either.
    absolute_tolerance: float = 0
    relative_tolerance: float = 0
    # The build that it gets. A wheel has its own.
    openblas: Literal["pthreads", "openmp"] | None = None
    ranks: int | None = None
    needs_large_stack: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)

    def agree(self, first: list[float], second: list[float]) -> bool:
        return len(first) == len(second) and all(
            math.isclose(one, other, rel_tol=self.relative_tolerance, abs_tol=self.absolute_tolerance)
            for one, other in zip(first, second)
        )


@dataclass
class Site:
    """Where a job is prepared and run."""

    inputs: Path
    scale: float
    cores: int
    # Searched before the system. Each may have bin, lib and share, and openblas-BUILD/lib.
    prefixes: Sequence[Path]
    libraries: list[Path] = field(default_factory=list)

    def size(self, full: int, least: int) -> int:
        return max(round(full * self.scale), least)

    def write(self, name: str, text: str) -> str:
        (self.inputs / name).write_text(text)
        return name

    def program(self, name: str) -> Path:
        for prefix in self.prefixes:
            if (prefix / "bin" / name).exists():
                self.libraries.append(prefix / "lib")
                return prefix / "bin" / name
        if (found := shutil.which(name)) is None:
            raise Unavailable(name)
        return Path(found)

    def compiled(self, source: Path, compiler: str, *flags: str) -> Path:
        """A prefix may have it ready, for a machine without the compiler."""
        if any((prefix / "bin" / source.stem).exists() for prefix in self.prefixes):
            return self.program(source.stem)
        binary = self.inputs.parent / source.stem
        if not binary.exists():
            subprocess.run([self.program(compiler), "-O2", source, "-o", binary, *flags], check=True)
        return binary

    def data(self, name: str) -> Path:
        for prefix in [*self.prefixes, Path("/usr")]:
            if (prefix / "share" / name).exists():
                return prefix / "share" / name
        raise Unavailable(f"share/{name}")

    def python(self, module: str) -> str:
        if importlib.util.find_spec(module) is None:
            raise Unavailable(module)
        return sys.executable

    def environment(self, job: Job) -> dict[str, str]:
        threads = str(max(self.cores // (job.ranks or 1), 1))
        settings = {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads} if job.openblas else {}
        openblas = [prefix / f"openblas-{job.openblas}/lib" for prefix in self.prefixes]
        folders = [str(folder) for folder in openblas + self.libraries if folder.is_dir()]
        if folders:
            settings["LD_LIBRARY_PATH"] = ":".join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))
            # R puts this first, and by default it names the system's libraries.
            settings["R_LD_LIBRARY_PATH"] = settings["LD_LIBRARY_PATH"]
        # OpenBLAS falls back on AVX2 for a processor that it does not recognise.
        if "avx512bw" in Path("/proc/cpuinfo").read_text():
            settings["OPENBLAS_CORETYPE"] = os.environ.get("OPENBLAS_CORETYPE", "SkylakeX")
        return {**os.environ, **MPI_SETTINGS, **settings, **job.settings}

    def run(self, job: Job, launcher: Sequence[str | Path] = ()) -> tuple[float, list[float]]:
        """Gives the seconds and the results. Each run has a new folder, since programs restart from their files."""
        if job.ranks:
            launcher = [*launcher, self.program("mpirun"), "-np", str(job.ranks)]
        environment = self.environment(job)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for each in self.inputs.iterdir():
                (folder / each.name).symlink_to(each)
            began = time.perf_counter()
            ended = subprocess.run(
                [*launcher, *job.command],
                cwd=folder,
                env=environment,
                preexec_fn=raise_stack_limit if job.needs_large_stack else None,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
            seconds = time.perf_counter() - began
            output = (folder / job.output).read_text() if job.output and ended.returncode == 0 else ended.stdout
        results = re.findall(job.results, output, re.MULTILINE)
        if ended.returncode != 0 or not results:
            raise Failure(f"status {ended.returncode} and no result, after:\n{output[-600:]}{ended.stderr[-600:]}")
        for line in ended.stderr.splitlines():
            if line.startswith("gpublas"):
                print(line, file=sys.stderr)
        return seconds, [float(result) for result in results]


def raise_stack_limit() -> None:
    most = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (most, most))


def absolute(name: str) -> Path:
    """Programs run in folders of their own."""
    return Path(name).absolute()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be positive")
    return int(text)


def add_site_options(parser: argparse.ArgumentParser) -> None:
    add, cores = parser.add_argument, len(os.sched_getaffinity(0))
    add("--command", default="gpublas", type=lambda name: absolute(shutil.which(name) or name), help="gpublas's")
    add("--cores", "--workers", default=cores, type=positive, help="for threads or ranks (default all)")
    add("--prefix", default=[], action="append", type=absolute, help="look there first for programs and OpenBLAS")
