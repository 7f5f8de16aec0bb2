"""Graphical models that draw themselves. The usual import is `import pgmnb as pg`."""

from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import FormatError, ImpossibleEvidence, ModelError, PgmnbError, TooLarge
from pgmnb.core.limits import memory_limit, set_memory_limit
from pgmnb.core.parameters import Interval, Parameter, Simplex
from pgmnb.core.variables import Continuous, Discrete, binary
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD
from pgmnb.cpds.branching import leaf, split
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.diagram import Diagram
from pgmnb.cpds.noisy import NoisyAnd, NoisyMax, NoisyOr
from pgmnb.cpds.partition import Partition
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.table import Table
from pgmnb.cpds.tree import Tree
from pgmnb.formats import load
from pgmnb.inference.evidence import jeffrey, likelihood
from pgmnb.inference.posterior import Posterior
from pgmnb.network import Network
