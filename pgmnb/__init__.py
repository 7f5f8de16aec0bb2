"""Graphical models that draw themselves. The usual import is `import pgmnb as pg`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pgmnb.core.densities import Density
from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import CheckFailed, FormatError, ImpossibleEvidence, ModelError, PgmnbError, TooLarge
from pgmnb.core.limits import memory_limit, set_memory_limit
from pgmnb.core.parameters import Interval, Parameter, Simplex
from pgmnb.core.plots import plot
from pgmnb.core.variables import Continuous, Discrete, binary
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD
from pgmnb.cpds.branching import leaf, split
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.diagram import Diagram
from pgmnb.cpds.encapsulated import ConditionalNetwork, Encapsulated
from pgmnb.cpds.gaussian import CLG, LinearGaussian
from pgmnb.cpds.ici import ICI
from pgmnb.cpds.noisy import NoisyAnd, NoisyMax, NoisyOr
from pgmnb.cpds.partition import Partition
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.scores import Logistic, Softmax
from pgmnb.cpds.table import Table
from pgmnb.cpds.threshold import Threshold
from pgmnb.cpds.tree import Tree
from pgmnb.formats import load, load_evidence, save
from pgmnb.inference.evidence import jeffrey, likelihood
from pgmnb.inference.posterior import Posterior
from pgmnb.network import Network

if TYPE_CHECKING:
    from pgmnb import examples
    from pgmnb.checks.expectation import expect
    from pgmnb.course.exercises import check
    from pgmnb.display import draw, side_by_side
    from pgmnb.from_data import learn
    from pgmnb.mixtures import Binomial, Independence, Mixture, compare, family, latent_classes
    from pgmnb.sem import SEM, iv, iv_bounds
    from pgmnb.widgets import explore, explore_independence

__all__ = [
    "CLG",
    "CPD",
    "ICI",
    "SEM",
    "Binomial",
    "CheckFailed",
    "ConditionalNetwork",
    "Continuous",
    "Density",
    "Deterministic",
    "Diagram",
    "Discrete",
    "Distribution",
    "Encapsulated",
    "FormatError",
    "ImpossibleEvidence",
    "Independence",
    "Interval",
    "Joint",
    "LinearGaussian",
    "Logistic",
    "Mixture",
    "ModelError",
    "Network",
    "NoisyAnd",
    "NoisyMax",
    "NoisyOr",
    "Parameter",
    "Partition",
    "PgmnbError",
    "Posterior",
    "Rules",
    "Simplex",
    "Softmax",
    "Table",
    "Threshold",
    "TooLarge",
    "Tree",
    "Verdict",
    "binary",
    "check",
    "compare",
    "draw",
    "examples",
    "expect",
    "explore",
    "explore_independence",
    "family",
    "iv",
    "iv_bounds",
    "jeffrey",
    "latent_classes",
    "leaf",
    "learn",
    "likelihood",
    "load",
    "load_evidence",
    "memory_limit",
    "plot",
    "save",
    "set_memory_limit",
    "side_by_side",
    "split",
]

# These load on first use, so that `import pgmnb` needs nothing but NumPy.
_LAZY = {
    "check": "course.exercises",
    "expect": "checks.expectation",
    "draw": "display",
    "SEM": "sem",
    "iv": "sem",
    "iv_bounds": "sem",
    "Binomial": "mixtures",
    "Independence": "mixtures",
    "Mixture": "mixtures",
    "compare": "mixtures",
    "family": "mixtures",
    "latent_classes": "mixtures",
    "learn": "from_data",
    "explore": "widgets",
    "explore_independence": "widgets",
    "side_by_side": "display",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "examples":
            return import_module("pgmnb.examples")
        if name not in _LAZY:
            raise AttributeError(f"module 'pgmnb' has no attribute {name!r}")
        return getattr(import_module(f"pgmnb.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
