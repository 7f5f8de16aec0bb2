"""A yes or no that carries its reason."""

from pgmnb.core.errors import PgmnbError
from pgmnb.core.objects import Displayable


class Verdict(Displayable):
    """Truthy or falsy, with a `reason`. One that is undecided (`holds` is None) raises in `bool()`."""

    def __init__(self, holds: bool | None, claim: str, answer: str, reason: str) -> None:
        self.holds, self.claim, self.answer, self.reason = holds, claim, answer, reason

    def __bool__(self) -> bool:
        if self.holds is None:
            raise PgmnbError(f"'{self.claim}' is undecided, so it is neither true nor false. {self.reason}")
        return self.holds

    def __eq__(self, other: object) -> bool:
        return self.holds is other if isinstance(other, bool) else self is other

    def __hash__(self) -> int:
        return hash(self.holds)

    def __repr__(self) -> str:
        return f"{self.claim}: {self.answer}. {self.reason}".strip()
