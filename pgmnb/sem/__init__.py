"""Linear structural equation models, and instrumental variables."""

from pgmnb.sem.bounds import iv_bounds
from pgmnb.sem.instruments import iv
from pgmnb.sem.model import SEM

__all__ = ["SEM", "iv", "iv_bounds"]
