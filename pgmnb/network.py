"""`Network`: a thin front for inference, independence and learning."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pgmnb import peers
from pgmnb.core.errors import ModelError, count
from pgmnb.core.limits import MAX_ITER, TOLERANCE
from pgmnb.core.numbers import Number, Seed
from pgmnb.core.variables import Assignment, Name, Names, State, merged, new_names
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet, Groups
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.gaussian import LinearGaussian
from pgmnb.independence import numerical, spurious, structural
from pgmnb.inference.discrete import Engine, Plans
from pgmnb.inference.hybrid import engine_for
from pgmnb.inference.posterior import Posterior
from pgmnb.inference.sensitivity import Sensitivity

if TYPE_CHECKING:
    import pandas as pd

    from pgmnb.learning.result import Fit


class Network(CPDSet):
    """A Bayesian network: one CPD for each variable. It is checked when made, and never changes.

    `hidden` variables are drawn dashed, and need no column in the data for `fit`.

    >>> import pgmnb as pg
    >>> A, B = pg.binary("A"), pg.binary("B")
    >>> net = pg.Network([pg.Table(A, 0.2), pg.Table(B, {0: 0.1, 1: 0.8}, parents=[A])])
    >>> net.given(B=1)["A"]
    A: {0: 0.3333, 1: 0.6667}
    """

    def __init__(self, cpds: Iterable[CPD | CPDSet], hidden: Names = ()) -> None:
        if not isinstance(cpds, Iterable) or isinstance(cpds, str):
            raise ModelError(f"A network takes a list of CPDs, as in pg.Network([cpd, ...]), not {cpds!r}.")
        super().__init__(cpds)
        if not len(self):
            raise ModelError("A network needs at least one CPD.")
        self.hidden = frozenset(self.names(hidden))
        self._plans = Plans()
        if self.has_continuous and self.exact:
            raise ModelError("A network with continuous variables holds no symbols.")

    # Inference

    @cached_property
    def _engine(self) -> Engine:
        return engine_for(self, self._plans)

    def given(self, evidence: Assignment | None = None, /, **keywords: State) -> Posterior:
        """The posterior. Each value is a state, a set of states, a `likelihood` or a `jeffrey`."""
        return Posterior(self._engine, merged(evidence, keywords))

    def prob(self, event: Assignment | None = None, /, **keywords: State) -> Number:
        """The probability of an event, with no evidence."""
        return self.given().prob(event, **keywords)

    def sensitivity(self, event: Assignment | None = None, /, **keywords: State) -> Sensitivity:
        """The derivative of an event's probability by every parameter."""
        return self.given().sensitivity(event, **keywords)

    def sample(self, n: int, seed: Seed = None) -> "pd.DataFrame":
        """Independent draws: a row for each, and a column for each variable."""
        return self.given().sample(n, seed)

    # Data

    def fit(
        self,
        data: "pd.DataFrame",
        *,
        hidden: Names = (),
        weights: Any = None,
        prior: float | Mapping[Any, float] = 0,
        fixed: str | Iterable[Any] = (),
        restarts: int | None = None,
        max_iter: int = MAX_ITER,
        tolerance: float = TOLERANCE,
        seed: Seed = 0,
    ) -> "Fit":
        """Estimate the parameters from data. Each CPD keeps its kind, and `fit(...).model` is the result.

        Missing values and `hidden` variables are handled by EM, from the present parameters and then
        from random ones: `restarts` in all, by default 10 if a variable is hidden and otherwise 1.
        `weights` is a column's name or a number for each row. `prior` adds pseudo-counts, to all
        CPDs or by variable. `fixed` lists parameters, or variables, to leave as they are.
        """
        from pgmnb.learning.fit import Settings, fit

        return fit(
            self.hide(hidden), data, weights, Settings(prior, fixed, restarts, max_iter, tolerance, seed)
        )

    def log_likelihood(self, data: "pd.DataFrame", *, hidden: Names = (), weights: Any = None) -> float:
        """The log probability of the data, with missing values and hidden variables summed out."""
        from pgmnb.learning.scoring import log_likelihood

        return log_likelihood(self.hide(hidden), data, weights)

    def posteriors(self, data: "pd.DataFrame", variables: Names | None = None) -> "pd.DataFrame":
        """For each row as evidence, the posterior of some variables: by default, of those that it may lack."""
        from pgmnb.learning.scoring import posteriors

        return posteriors(self, data, variables)

    # Independence

    def d_separated(self, x: Names, y: Names, given: Names = ()) -> structural.Separation:
        """Whether the graph alone implies that `x` and `y` are independent, given some others."""
        return structural.d_separated(self, x, y, given)

    def independent(
        self, x: Names, y: Names, given: Names = (), context: Assignment | None = None
    ) -> structural.Separation:
        """Whether the graph and the structure of the CPDs imply independence, for all parameter values.

        It should hold for every value of the `given` variables, but only for the values in `context`.
        """
        return structural.independent(self, x, y, given, context or {})

    def numerically_independent(
        self,
        x: Names,
        y: Names,
        given: Names = (),
        context: Assignment | None = None,
        tolerance: float = 1e-10,
    ) -> Verdict:
        """Whether independence holds for the present numbers: exactly, or to a relative tolerance for floats."""
        return numerical.independent(self.given(context), x, y, given, tolerance)

    def spurious_contexts(self, parent: Name, child: Name) -> spurious.Contexts:
        """The smallest contexts, over the child's other parents, in which this edge makes no difference."""
        return spurious.contexts(self[child], parent)

    # Other libraries

    @classmethod
    def from_networkx(cls, graph: Any) -> "Network":
        """From a DiGraph whose nodes each have a `cpd`, or have `states` and so get a uniform table to fit."""
        return cls(peers.from_networkx(graph), [str(n) for n, hidden in graph.nodes(data="hidden") if hidden])

    @classmethod
    def from_pgmpy(cls, model: Any) -> "Network":
        """From a pgmpy network, discrete or linear Gaussian."""
        return cls(*peers.from_pgmpy(model))

    @classmethod
    def from_pyagrum(cls, model: Any) -> "Network":
        """From a pyAgrum `BayesNet`. The states are its labels."""
        return cls(peers.from_pyagrum(model))

    def to_pgmpy(self) -> Any:
        """As a pgmpy network. Structured CPDs become tables."""
        return peers.to_pgmpy(self)

    def to_pyagrum(self) -> Any:
        """As a pyAgrum `BayesNet`. Structured CPDs become tables, and states become text."""
        return peers.to_pyagrum(self)

    # Changed copies

    def do(self, settings: Assignment | None = None, /, **keywords: State) -> "Network":
        """The network after an intervention: each variable is set to its value, and loses its parents."""
        values = {self.variable(key): value for key, value in merged(settings, keywords).items()}
        for variable, value in values.items():
            variable.code(value)
        if not values:
            return self
        return self.with_cpds(
            *(
                Deterministic(v, (), {(): x}) if v.discrete else LinearGaussian(v, intercept=x, sd=0)
                for v, x in values.items()
            )
        )

    def with_cpds(self, *cpds: CPD) -> "Network":
        """A copy in which these CPDs are added, or take the place of those with the same child."""
        new = {cpd.child.name: cpd for cpd in cpds if isinstance(cpd, CPD)}
        kept = [new.get(name, cpd) for name, cpd in self.cpds.items()]
        added = [cpd for cpd in cpds if not any(cpd is other for other in kept)]
        return Network(kept + added, self.hidden)._regrouped(self.groups)

    def opened(self, levels: bool | int = True) -> "Network":
        """The same network with the insides of its encapsulated CPDs as variables, named `child/inner`."""
        cpds, groups = self.unfolded(levels)
        return Network(cpds, self.hidden)._regrouped(groups)

    def _regrouped(self, groups: Groups) -> "Network":
        return self._replace(groups={**groups, **self.groups})

    def renamed(self, names: Mapping[Any, Any]) -> "Network":
        """A copy with other names for some variables."""
        new = new_names({v.name: v for v in map(self.variable, names)}, names)
        copy = Network([cpd.renamed(new) for cpd in self], [new.get(name, name) for name in self.hidden])
        return copy._regrouped({new.get(name, name): group for name, group in self.groups.items()})

    def hide(self, *variables: Names) -> "Network":
        """A copy in which these variables are hidden too."""
        return self._replace(hidden=self.hidden.union(*map(self.names, variables)))

    def _identity(self) -> tuple[Any, ...]:
        return *super()._identity(), self.hidden

    def __repr__(self) -> str:
        sizes = (
            count(len(self), "variable"),
            count(len(self.edges), "edge"),
            count(self.n_parameters, "parameter"),
        )
        return "\n  ".join([f"Network of {', '.join(sizes)}", *self.outline()])
