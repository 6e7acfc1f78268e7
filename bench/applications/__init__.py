"""The programs of the race. Each is described by one function, which writes its input and returns its job."""

from . import chemistry, engineering, own, solids, statistics
from .entrants import ENTRANTS, Entrant

__all__ = ["ENTRANTS", "Entrant", "chemistry", "engineering", "own", "solids", "statistics"]
