"""Copy this folder into a Spack repository as packages/gpublas, and build a clone with `spack dev-build`."""

from spack.package import depends_on, extends, requires, variant, version
from spack_repo.builtin.build_systems.meson import MesonPackage


class Gpublas(MesonPackage):
    """Runs the large BLAS and LAPACK calls of unmodified programs on an NVIDIA GPU."""

    version("main")

    variant("cuda", default=True, description="GPU support")
    variant("fortran", default=True, description="Compile the Fortran module")
    variant("python", default=False, description="Install the Python package")

    requires("%gcc@12:", msg="gpublas needs GCC 12 or later")
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("meson@1:", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("cuda@12:13", type=("build", "run"), when="+cuda")
    # It provides no "blas" or "lapack": the calls that stay on the CPU go to the program's own.
    extends("python", when="+python")

    def meson_args(self) -> list[str]:
        arguments = ["-Dtests=disabled", f"-Dpython={'yes' if self.spec.satisfies('+python') else 'no'}"]
        for name in ("cuda", "fortran"):
            arguments.append(f"-D{name}={'enabled' if self.spec.satisfies(f'+{name}') else 'disabled'}")
        if self.spec.satisfies("+cuda"):
            arguments.append(f"-Dtoolkit_dir={self.spec['cuda'].prefix}")
        return arguments
