"""Measures all that docs/performance.md shows. Each part writes PART.csv, and its host and commit to PART.txt."""

import argparse
import csv
import math
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gpu_service
from jobs import Failure, Job, Site, Unavailable, absolute, add_site_options

HERE = Path(__file__).absolute().parent


class Setup(NamedTuple):
    site: Site
    command: Path
    rounds: int

    def output(self, *command: object) -> str:
        environment = self.site.environment(Job([], openblas="pthreads"))
        return subprocess.run(
            list(map(str, command)), env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def scaled(self, text: str) -> str:
        """Numbers of three digits or more are sizes."""
        return re.sub(r"\d{3,}", lambda size: str(self.site.size(int(size[0]), 8)), text)

    def script(self, name: str, *arguments: object) -> list[object]:
        prefixes = [f"--prefix={prefix}" for prefix in self.site.prefixes]
        site = [f"--cores={self.site.cores}", *prefixes] if name in ("race.py", "cluster.py") else []
        return [sys.executable, "-B", HERE / name, "--command", self.command, *site, *arguments]


def of_seconds(rows: Iterator[tuple[str, str, float]]) -> str:
    return "case,peer,seconds\n" + "".join(f'"{case}",{peer},{seconds:.6g}\n' for case, peer, seconds in rows)


def joined(tables: Sequence[str]) -> str:
    return tables[0] + "".join(table.partition("\n")[2] for table in tables[1:])


def calls(*cases_by_peers: tuple[str, str], setup: Setup) -> str:
    path, tables, seconds = setup.site.inputs / "calls.csv", [], 0.2 * setup.site.scale
    for peers, cases in cases_by_peers:
        setup.output(
            setup.command, "bench", "--peers", peers, "--seconds", seconds, "--csv", path, *setup.scaled(cases).split()
        )
        tables.append(path.read_text())
    return joined(tables)


def crowds(setup: Setup) -> str:
    threads = setup.site.cores
    crowd = setup.scaled("sgemm:200 sgemm:1024x625x384 dgemm:690 dpotrf:1000 dsyevd:1200").split()
    cases = [f"crowd:{threads}:{case}" for case in crowd] + [f"team:{threads}:{setup.scaled('dgemm:690')}"]
    program = setup.site.compiled(HERE / "crowds.cpp", "g++", "-std=c++20", "-fopenmp", "-lopenblas")
    gpu_service.await_start(setup.command)
    return of_seconds(
        (row["case"], peer, float(row["microseconds"]) / 1e6)
        for peer, launcher in (("gpublas", [setup.command, "run", "--"]), ("openblas", [])) * setup.rounds
        for row in csv.DictReader(setup.output(*launcher, program, *cases).splitlines())
    )


def routing(*arguments: str, setup: Setup) -> str:
    sizes = "--order", setup.site.size(16000, 100), "--seconds", 3 * setup.site.scale
    script = setup.script("routing.py", "--rounds", setup.rounds, *sizes, *arguments)
    heading, *lines = setup.output(*script).splitlines()
    peers = heading.partition("'s gain")[0].split()[2:-1]
    rows = [line.rsplit(maxsplit=len(peers) + 1) for line in lines]
    return of_seconds((row[0], peer, float(each) / 1e3) for row in rows for peer, each in zip(peers, row[1:]))


def solvers(setup: Setup) -> str:
    program = [sys.executable, "-B", HERE / "solvers.py", "--scale", setup.site.scale]
    gpu_service.await_start(setup.command)
    ours, alone = (
        [line.split() for line in setup.output(*launcher, *program).splitlines()]
        for launcher in ([setup.command, "run", "--"], [])
    )
    if not all(math.isclose(float(one[-1]), float(other[-1]), rel_tol=1e-7) for one, other in zip(ours, alone)):
        raise Failure(f"it gave {ours} with gpublas, and {alone} without")
    sides = ("gpublas", ours), ("without", alone)
    return of_seconds((name, peer, float(seconds)) for peer, rows in sides for name, seconds, *_ in rows)


def errors(setup: Setup) -> str:
    """Of the middle length of sum, and the drift."""
    columns = []
    for kind in "float32", "float64":
        heading, *lines = setup.output(*setup.script("accuracy.py", "--scale", setup.site.scale, kind)).splitlines()
        rows = [line.rsplit(maxsplit=3) for line in lines]
        third = len(rows) // 3
        shown = [*rows[third : 2 * third], rows[-1]]
        columns += [[f"{kind} {side}", *(row[i] for row in shown)] for i, side in enumerate(heading.split()[-3:], 1)]
    names = ["Data", *(row[0].partition(",")[0] for row in shown)]
    return "".join(",".join(row) + "\n" for row in zip(names, *columns))


def service(setup: Setup) -> str:
    setup.site.program("nvidia-smi")
    gpu_service.stop(setup.command)
    return setup.output(sys.executable, "-B", HERE / "service_costs.py", setup.command)


def cluster(setup: Setup) -> str:
    cores = setup.site.cores
    sweeps = (
        f"hpl cholesky --order 20000 --blocks 256 --side alone --ranks {cores}",
        f"hpl cholesky --order 20000 --blocks 512,1024 --side gpublas --ranks {max(cores // 4, 1)},{cores}",
        # Its panels are not blocked, so they grow costly with the block size.
        f"lu --order 20000 --blocks 128 --side alone --ranks {cores}",
        f"lu --order 20000 --blocks 256 --side gpublas --ranks {cores}",
        f"eigen --order 4000 --blocks 64 --ranks {cores}",
    )
    return joined([setup.output(*setup.script("cluster.py", *setup.scaled(sweep).split())) for sweep in sweeps])


def race(group: str, runs: str, setup: Setup) -> str:
    path = setup.site.inputs / "race.csv"
    script = setup.script("race.py", "--rounds", setup.rounds, "--scale", setup.site.scale)
    print(setup.output(*script, "--runs", runs, "--csv", path, group))
    return path.read_text()


def thrice(part: Callable[..., str], setup: Setup) -> str:
    """Short runs are the noisiest, and the cheapest to repeat."""
    return part(setup=setup._replace(rounds=3 * setup.rounds))


PRODUCTS = " ".join(f"{routine}:{128 << step}" for routine in ("sgemm", "dgemm") for step in range(7))
ROUTINES = """zgemm:4096 dsyrk:8192 dtrsm:8192 dgemm:256:batch=400 dgemv:16384 dgemv:16384:promised dgetrf:8192 dpotrf:8192
    dgeqrf:4096 dsyevd:4096 dsygvd:4096 dgesdd:4096 dgelsd:8192x2048x1 dgeev:2048"""

PARTS: dict[str, Callable[..., str]] = {
    "speed": partial(
        calls, ("gpublas,nvblas,copy,openblas,floor", PRODUCTS), ("gpublas,nvblas,floor", "sgemm:16384 dgemm:16384")
    ),
    "routines": partial(calls, ("gpublas,openblas", ROUTINES)),
    "precision": partial(calls, ("gpublas,emulated,tf32", "sgemm:8192 sgemm:16384")),
    "small": partial(calls, ("gpublas,openblas", "ddot:4 dgemv:16 dgemm:4 dgemm:64 dgemm:128 dpotrf:4")),
    "errors": errors,
    "service": service,
    "solvers": solvers,
    "crowds": partial(thrice, crowds),
    "mixed": partial(thrice, partial(routing, "mixed")),
    "reuse": partial(routing, "iterative"),
    "rewrites": partial(thrice, partial(routing, "rewrites")),
    "cluster": cluster,
    "applications": partial(race, "applications", "alone,warm,profile"),
    "long": partial(race, "long", "alone,warm,profile"),
    "own": partial(race, "own", "alone,warm,cold"),
    "pools": partial(race, "pools", "alone,warm"),
}


def conditions(setup: Setup, commit: str) -> str:
    gpu = "no GPU"
    if shutil.which("nvidia-smi"):
        gpu = " and ".join(setup.output("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines())
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    # A virtual machine's processor may go by its family's name, and then only the cache tells it from the others.
    cache = f" with {int(facts['cache size'].split()[0]) / 1024:g} MiB of cache" if "cache size" in facts else ""
    processor = facts.get("model name", "CPU") + cache
    ask = "from ctypes import *; f = CDLL('libopenblas.so.0').openblas_get_config; f.restype = c_char_p; print(f().decode())"
    configuration = setup.output(sys.executable, "-c", ask).split()
    openblas = " ".join(word for word in configuration if word != word.upper() or word[0].isdigit())
    return f"{gpu}; {setup.site.cores} cores of {processor}; {openblas}; commit {commit}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--folder", default=HERE.parent / "docs/figures", type=absolute, help="by default docs/figures")
    parser.add_argument("--rounds", default=1, type=int, help="of alternating sides; short parts triple it (default 1)")
    parser.add_argument("--scale", default=1.0, type=float, help="multiplies the sizes, for a quick try (default 1)")
    parser.add_argument("--commit", help="that gpublas was built from; by default this checkout's")
    add_site_options(parser)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    failures = []
    with gpu_service.of_our_own(options.command) as scratch:
        os.mkdir(inputs := scratch / "inputs")
        setup = Setup(Site(inputs, options.scale, options.cores, options.prefix), options.command, options.rounds)
        host = conditions(
            setup, options.commit or setup.output("git", "-C", HERE, "rev-parse", "--short", "HEAD").strip()
        )
        for part in options.parts or PARTS:
            began = time.perf_counter()
            try:
                (options.folder / f"{part}.csv").write_text(PARTS[part](setup=setup))
                (options.folder / f"{part}.txt").write_text(host)
                print(f"{part} took {time.perf_counter() - began:.0f} s", flush=True)
            except Unavailable as missing:
                failures.append(f"{part} needs {missing}")
            except Failure as failure:
                failures.append(f"{part} has failed: {failure}")
            except subprocess.CalledProcessError as error:
                failures.append(f"{part} has failed:\n{error.stdout}")
    sys.exit("\n".join(f"figures.py: {failure}" for failure in failures) or None)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"figures.py: {error}")
