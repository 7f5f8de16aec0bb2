"""What a fit found, and how far it can be trusted."""

import math
from dataclasses import dataclass
from typing import Any

from pgmnb.core.errors import count, listing
from pgmnb.core.numbers import show
from pgmnb.core.objects import Displayable


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayable):
    """The fitted `model`, its `log_likelihood` on `n` rows, and whether it `converged`.

    `history` has the log-likelihood after each iteration, plus the log prior if there is one.
    `uninformed` names the parameters that the data say nothing about, or cannot tell apart.
    `maxima` lists the distinct log-likelihoods that the restarts reached, best first.
    """

    model: Any
    log_likelihood: float
    n: float  # the total weight of the rows that hold any value
    n_parameters: int  # that were free to move
    history: tuple[float, ...]
    converged: bool
    uninformed: tuple[str, ...]
    notes: tuple[str, ...]
    maxima: tuple[float, ...]

    @property
    def iterations(self) -> int:
        """How many the best start took."""
        return len(self.history)

    @property
    def aic(self) -> float:
        """2k − 2 log L, for k free parameters. Lower is better."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """k log n − 2 log L. Lower is better."""
        return self.n_parameters * math.log(self.n) - 2 * self.log_likelihood

    @property
    def _size(self) -> str:
        return count(self.n_parameters, "parameter")

    @property
    def summary(self) -> str:
        rows = count(int(self.n), "row") if self.n % 1 == 0 else f"rows of total weight {show(self.n, 6)}"
        state = (
            "converged" if self.converged else f"NOT converged after {count(self.iterations, 'iteration')}"
        )
        return f"{self._size} on {rows}, {state}"

    @property
    def remarks(self) -> list[str]:
        unknown = (
            f"The data do not determine {count(len(self.uninformed), 'parameter')}: "
            f"{listing(self.uninformed, 8)}."
        )
        peaks = (
            f"The restarts reached {len(self.maxima)} different maxima "
            f"({listing((f'{x:.2f}' for x in self.maxima), 4)}); this is the highest."
        )
        return [*[unknown] * bool(self.uninformed), *self.notes, *[peaks] * (len(self.maxima) > 1)]

    @property
    def scores(self) -> dict[str, str]:
        return {
            "log-likelihood": f"{self.log_likelihood:.2f}",
            "AIC": f"{self.aic:.2f}",
            "BIC": f"{self.bic:.2f}",
        }

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {text}" for name, text in self.scores.items())
        return "\n  ".join([f"Fit of {self.summary}", scores, *self.remarks])
