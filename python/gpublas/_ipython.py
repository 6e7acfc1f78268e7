"""%load_ext gpublas."""

from __future__ import annotations

from typing import Any

from gpublas._binding import install, uninstall
from gpublas._profile import profile


class _AlreadyShown(Exception):
    """Fails the cell, so that "Run all" stops there, without a second traceback."""

    def _render_traceback_(self) -> list[str]:
        return []


def load_ipython_extension(shell: Any) -> None:
    def profile_code(line: str, cell: str | None = None) -> None:
        """Runs the line or the cell, and shows where its BLAS and LAPACK calls ran."""
        with profile():
            result = shell.run_cell(line if cell is None else f"{line}\n{cell}".lstrip("\n"))
        if not result.success:
            raise _AlreadyShown

    install()
    shell.register_magic_function(profile_code, "line_cell", "gpublas.profile")


def unload_ipython_extension(shell: Any) -> None:
    uninstall()
