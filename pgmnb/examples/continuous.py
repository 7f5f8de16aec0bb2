"""Networks with continuous variables, with invented numbers."""

from pgmnb.core.variables import Continuous, Discrete
from pgmnb.cpds.gaussian import CLG, LinearGaussian
from pgmnb.cpds.table import Table
from pgmnb.network import Network


def vehicle(steps: int = 3) -> Network:
    """Position `Xt` and velocity `Vt` at unit time steps, and a noisy reading `Zt` of each new position."""
    x, v = Continuous("X0"), Continuous("V0")
    cpds = [LinearGaussian(x, sd=1), LinearGaussian(v, intercept=1, sd=1)]
    for t in range(1, steps + 1):
        position, velocity = Continuous(f"X{t}"), Continuous(f"V{t}")
        cpds += [
            LinearGaussian(position, {x: 1, v: 1}, sd=0.2),
            LinearGaussian(velocity, {v: 1}, sd=0.3),
            LinearGaussian(Continuous(f"Z{t}"), {position: 1}, sd=0.5),
        ]
        x, v = position, velocity
    return Network(cpds)


def commute() -> Network:
    """The minutes that a journey takes, from its distance and the means of travel."""
    way, distance, minutes = Discrete("Way", ["bike", "bus"]), Continuous("Distance"), Continuous("Minutes")
    cases = {
        "bike": LinearGaussian(minutes, {distance: 3}, intercept=2, sd=1),
        "bus": LinearGaussian(minutes, {distance: 2}, intercept=20, sd=4),
    }
    return Network(
        [Table(way, [0.4, 0.6]), LinearGaussian(distance, intercept=5, sd=1), CLG(minutes, cases, [way])]
    )
