"""The view of a family in its triangle or tetrahedron. In a triangle, a click tests a point."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from pgmnb.algebra.answers import Membership
from pgmnb.core.numbers import show
from pgmnb.display import simplex
from pgmnb.widgets.views import View


@dataclass(frozen=True)
class InSimplex(View):
    point: tuple[Fraction, ...] = ()
    verdict: Membership | None = None

    def stage(self) -> str:
        return simplex.render(
            self.model, None if self.verdict is None else (self.point, self.verdict.holds), live=True
        )

    def frame(self) -> dict[str, Any]:
        status = f"p = {show(tuple(self.model.probabilities.astype(float).round(12).flat), 3)}"
        if self.verdict is not None:
            status += (
                f"\n{show(tuple(map(float, self.point)))} is {self.verdict.answer}. {self.verdict.reason}"
            )
        elif self.model.probabilities.size == 3:
            status += "\nClick a point to test whether it is in the family."
        return {"status": status}

    def act(self, event: dict[str, Any]) -> Self:
        if event["type"] != "point" or (p := simplex.point_at(event["x"], event["y"])).min() < 0:
            return self
        first, second = (Fraction(int(100 * x), 100) for x in p[:2])
        point = (first, second, 1 - first - second)
        return replace(self, point=point, verdict=self.model.contains(point))
