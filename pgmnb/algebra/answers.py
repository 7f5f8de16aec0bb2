"""What families and SEMs answer when asked for their dimension, or whether they contain a point."""

from typing import Any

from pgmnb.core.errors import count, magnitude
from pgmnb.core.objects import Displayable
from pgmnb.core.verdict import Verdict


class Dimension(int, Displayable):
    """A family's dimension, beside the `parameters` that it has and the `ambient` dimension of all tables."""

    parameters: int
    ambient: int

    @property
    def expected(self) -> int:
        """The smaller of the number of parameters and the dimension of the simplex."""
        return min(self.parameters, self.ambient)

    @property
    def defective(self) -> bool:
        """Whether the dimension is less than expected."""
        return self < self.expected

    def __repr__(self) -> str:
        flag = f"; defective, as counting gives {self.expected}" * self.defective
        return (
            f"dimension {int(self)}, from {count(self.parameters, 'parameter')}, in a space of "
            f"dimension {magnitude(self.ambient)}{flag}"
        )

    __str__ = int.__repr__


class Membership(Verdict):
    """`witness` is the member of the family that gives the table, or the nearest that was found."""

    def __init__(self, family: Any, holds: bool | None, reason: str, witness: Any = None) -> None:
        answer = {True: "inside", False: "outside", None: "undecided"}[holds]
        super().__init__(holds, f"Membership of {family.name}", answer, reason)
        self.witness = witness
