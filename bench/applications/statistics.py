"""Statistics, genetics and similarity search."""

import random
import subprocess

from jobs import Job, Site, Unavailable

from .entrants import SCRIPTS, entrant


def vector_search(site: Site, index: str, tolerance: float) -> Job:
    python, vectors = site.python("faiss"), site.inputs / "vectors.npy"
    subprocess.run([python, SCRIPTS / "embeddings.py", str(site.size(400_000, 2000)), vectors], check=True)
    return Job([python, SCRIPTS / "vector_search.py", index, vectors], relative_tolerance=tolerance)


@entrant(pip="faiss-cpu")
def faiss_index(site: Site) -> Job:
    """FAISS: train, fill and query an IVF index of 380,000 vectors of 384 numbers"""
    # Its k-means stops unconverged, and one rounding error can move a vector to another cluster.
    return vector_search(site, "ivf", 1e-3)


@entrant(pip="faiss-cpu")
def faiss_exact(site: Site) -> Job:
    """FAISS: the exact nearest neighbours of 20,000 vectors among the same"""
    return vector_search(site, "flat", 1e-5)


@entrant(apt="gemma")
def gemma(site: Site) -> Job:
    """GEMMA: the kinship of 3000 people, and a mixed model's test of 6000 variants for association with a trait"""
    people, variants, chance = site.size(750, 20) * 4, site.size(6000, 200), random.Random(1)
    # PLINK's format has two bits for each person, of which 01 means that the genotype is missing.
    complete = bytes(byte | (byte & 0x55) << 1 for byte in range(256))
    genotypes = [chance.randbytes(people // 4).translate(complete) for _ in range(variants)]
    (site.inputs / "study.bed").write_bytes(b"\x6c\x1b\x01" + b"".join(genotypes))
    site.write("study.bim", "".join(f"1 rs{number} 0 {number + 1} A G\n" for number in range(variants)))
    traits = [
        chance.gauss(0, 7) + sum((row[person // 4] >> person % 4 * 2 & 3).bit_count() for row in genotypes[:100])
        for person in range(people)
    ]
    site.write("study.fam", "".join(f"{person} {person} 0 0 1 {trait:.4f}\n" for person, trait in enumerate(traits)))
    # The last line gives the least p-value.
    steps = """"$0" -bfile study -gk 1 -o kin >&2 && "$0" -bfile study -k output/kin.cXX.txt -lmm 1 -o trait >&2 &&
        awk 'NR > 1 && (NR == 2 || $NF < least) { least = $NF } END { print least }' output/trait.assoc.txt"""
    return Job(["sh", "-c", steps, site.program("gemma")], relative_tolerance=1e-5, openblas="pthreads")


def r_script(site: Site, name: str, *sizes: float, tolerance: float) -> Job:
    return Job(
        [site.program("Rscript"), SCRIPTS / name, *map(str, sizes)], relative_tolerance=tolerance, openblas="pthreads"
    )


@entrant(apt="r-cran-mgcv")
def r_mgcv(site: Site) -> Job:
    """R's mgcv: an additive model of 50,000 observations, with a smooth surface and 500 random effects"""
    job = r_script(site, "additive_model.R", site.size(50_000, 1000), site.size(500, 10), tolerance=1e-6)
    has_package = [job.command[0], "-e", "quit(status = !nzchar(system.file(package = 'mgcv')))"]
    if subprocess.run(has_package, env=site.environment(job), check=False).returncode != 0:
        raise Unavailable("mgcv")
    return job


def linear_model(site: Site, rows: int, columns: int) -> Job:
    return r_script(site, "linear_model.R", site.size(rows, 500), site.size(columns, 40), tolerance=1e-9)


@entrant(apt="r-base-core")
def r_lm(site: Site) -> Job:
    """R's lm: a linear model of 100,000 observations and 1000 columns, nine of them redundant"""
    return linear_model(site, 100_000, 1000)


@entrant("long", apt="r-base-core")
def r_lm_long(site: Site) -> Job:
    """R's lm: the same with 80,000 observations and 2500 columns"""
    return linear_model(site, 80_000, 2500)
