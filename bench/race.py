"""Times whole programs without gpublas and with it, each run in a fresh process, and compares their results."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gpu_service
import standings
from applications import ENTRANTS, Entrant
from jobs import Failure, Job, Site, Unavailable, absolute, add_site_options, positive
from standings import KINDS, Run

TINY = 0.001
GROUPS = list(dict.fromkeys(entrant.group for entrant in ENTRANTS.values()))


def schedule(options: argparse.Namespace) -> Iterator[str]:
    """Who goes first alternates, so that a drifting machine favours nobody."""
    for number in range(options.rounds):
        order = ("cold", "warm", "alone") if number % 2 else ("alone", "cold", "warm")
        yield from (kind for kind in order if kind in options.runs)
    if "profile" in options.runs:
        yield "profile"


def run_once(name: str, job: Job, site: Site, kind: str, options: argparse.Namespace) -> tuple[float, list[float]]:
    if kind == "alone":
        return site.run(job)
    launcher = [options.command, "run", "--start", options.start, *["--reuse"] * options.reuse]
    (gpu_service.stop if kind == "cold" else gpu_service.await_start)(options.command)
    if kind != "profile":
        timed = site.run(job, [*launcher, "--"])
        # A short program ends before the service has started, which must not slow the next one.
        gpu_service.await_start(options.command)
        return timed
    path = (options.profiles or site.inputs.parent) / f"{name}.json"
    seconds, results = site.run(job, [*launcher, "--json", path, "--"])
    reports = [json.loads(line) for line in path.read_text().splitlines()]
    return seconds - sum(report["seconds_within_reach"] for report in reports), results


def race(entrant: Entrant, earlier: list[Run], scratch: Path, options: argparse.Namespace) -> Iterator[Run]:
    def prepare(scale: float) -> tuple[Job, Site]:
        site = Site(Path(tempfile.mkdtemp(dir=scratch)), scale, options.cores, options.prefix)
        return entrant.prepare(site), site

    if options.scale > TINY:
        # This brings the program's files into the cache.
        job, site = prepare(TINY)
        site.run(job)
    job, site = prepare(options.scale)
    expected = next((run.results for run in earlier if run.program == entrant.name), None)
    for kind in schedule(options):
        seconds, results = run_once(entrant.name, job, site, kind, options)
        expected = expected or results
        if not job.agree(results, expected):
            raise Failure(f"it gave {expected} at first, and in a {kind} run {results}")
        yield Run(entrant.name, entrant.group, options.scale, kind, seconds, results)
    shutil.rmtree(site.inputs)


def race_all(runs: list[Run], options: argparse.Namespace) -> bool:
    """Adds to the runs, and says whether all went well."""
    is_well = True
    with gpu_service.of_our_own(options.command) as scratch:
        for entrant in options.entrants:
            try:
                for run in race(entrant, runs, scratch, options):
                    runs.append(run)
                    if options.csv:
                        standings.write(runs, options.csv)
                print(standings.standings(run for run in runs if run.program == entrant.name)[0].line(), flush=True)
            except Unavailable as missing:
                print(f"{entrant.name:24}skipped: no {missing}", flush=True)
            except Failure as failure:
                print(f"{entrant.name:24}FAILED: {failure}", flush=True)
                is_well = False
    return is_well


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", type=str.lower, help=f"a program, or a group: {', '.join(GROUPS)}")
    add("--list", action="store_true", help="describe the programs, and run nothing")
    add("--packages", choices=["apt", "pip", "conda"], help="name the packages that they need, and run nothing")
    add_site_options(parser)
    add("--start", default="auto", choices=["auto", "now"], type=str.lower, help="passed on to gpublas run")
    add("--reuse", action="store_true", help="likewise")
    kinds = "; ".join(f"{kind}, {meaning}" for kind, meaning in KINDS.items())
    add("--runs", default=list(KINDS), type=lambda text: text.split(","), metavar="KIND,...", help=kinds)
    add("--rounds", default=3, type=positive, help="runs of each kind, but for the one profile (default 3)")
    add("--scale", default=1.0, type=float, help=f"multiplies the sizes (default 1); {TINY} gives the least")
    add("--csv", type=Path, help="where to write the runs")
    add("--add", action="store_true", help="keep the runs that are there already, and count them")
    add("--profiles", type=absolute, metavar="FOLDER", help="keep each program's summary there, as JSON")
    add("--from-csv", type=Path, help="take the runs from there, and run nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - {*ENTRANTS, *GROUPS}:
        parser.error(f"there is no program or group {min(unknown)}; see --list")
    if unknown := set(options.runs) - set(KINDS):
        parser.error(f"there is no kind of run '{min(unknown)}'; choose from {', '.join(KINDS)}")
    if not options.scale > 0:
        parser.error("--scale must be positive")
    if options.add and not options.csv:
        parser.error("--add needs --csv")
    options.entrants = [
        each for each in ENTRANTS.values() if not options.names or {each.name, each.group} & {*options.names}
    ]
    return options


def main() -> None:
    options = parse_options()
    if options.list:
        print(*(f"{each.name:24}{each.group:14}{each.description}" for each in options.entrants), sep="\n")
        return
    if options.packages:
        print(*{name for each in options.entrants for name in each.packages.get(options.packages, "").split()})
        return
    source = options.from_csv or (options.csv if options.add and options.csv.exists() else None)
    runs = standings.read(source) if source else []
    if not options.from_csv and any(run.scale != options.scale for run in runs):
        sys.exit(f"race.py: {source} has runs of another scale")
    if options.profiles:
        options.profiles.mkdir(parents=True, exist_ok=True)
    print(standings.HEADING)
    if options.from_csv:
        print(*(row.line() for row in standings.standings(runs)), sep="\n")
    is_well = options.from_csv or race_all(runs, options)
    for group, rows in standings.by_group(standings.standings(runs)).items():
        print(f"{group} ({len(rows)}): {standings.headline(rows)}")
    if not runs or not is_well:
        sys.exit("race.py: a program has failed" if not is_well else "race.py: no program has run")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"race.py: {error}")
