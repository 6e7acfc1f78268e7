"""Tells PyInstaller of the files that the package opens by name."""

import importlib.metadata
import re
from pathlib import Path

from gpublas import _places
from gpublas._library import FOLDER_IN_BUNDLE, locate
from gpublas._workers import hooks_folder

# The library's name may be that of a link.
_library = locate(_places.LIBRARY).with_name(Path(_places.LIBRARY).name)
_own = [_library, *_library.parent.glob("gpublas_hook.*"), locate(_places.COMMAND)]

# Those of the extras cu12 and cu13. PyInstaller adds what they are linked to, and puts "." on the loader's path.
_cuda = [
    file.locate()
    for wheel in importlib.metadata.distributions()
    if re.fullmatch(r"nvidia.(cublas|cusolver)(.cu\d+)?", wheel.metadata["Name"] or "")
    for file in wheel.files or []
    if re.fullmatch(r"(lib)?(cublas|cublasLt|cusolver)(\.so\.\d+|64_\d+\.dll)", file.name)
]

binaries = [(str(path), FOLDER_IN_BUNDLE) for path in _own] + [(str(path), ".") for path in _cuda]
datas = [(str(hooks_folder() / "sitecustomize.py"), f"{FOLDER_IN_BUNDLE}/{hooks_folder().name}")]
