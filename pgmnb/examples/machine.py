"""An espresso machine, of our own design, built from nested components."""

from pgmnb.core.variables import binary
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.encapsulated import ConditionalNetwork, Encapsulated
from pgmnb.cpds.noisy import NoisyAnd, NoisyOr
from pgmnb.cpds.table import Table
from pgmnb.network import Network

POWER, SCALE, OLD = (binary(name, "no", "yes") for name in ("Power", "Scale", "Old"))


def pump() -> Encapsulated:
    """Whether there is pressure. Inside are a valve and a motor, which has parts of its own."""
    worn, motor, blocked, pressure = (
        binary(n, "no", "yes") for n in ("worn", "motor", "blocked", "Pressure")
    )
    running = Deterministic(
        motor, [POWER, worn], lambda power, worn: "yes" if (power, worn) == ("yes", "no") else "no"
    )
    pushes = {("no", "no"): 0, ("no", "yes"): 0, ("yes", "no"): 0.99, ("yes", "yes"): 0.3}
    return Encapsulated(
        pressure,
        inputs=[POWER, OLD, SCALE],
        cpds=[
            Encapsulated(motor, [POWER, OLD], [NoisyOr(worn, {OLD: 0.15}, leak=0.01), running]),
            NoisyOr(blocked, {SCALE: 0.4}, leak=0.02),
            Table(pressure, pushes, [motor, blocked]),
        ],
    )


def heater() -> ConditionalNetwork:
    """A component with two outputs, heat and a lamp, which share one element."""
    element, hot, lamp = (binary(name, "no", "yes") for name in ("element", "Hot", "Lamp"))
    heats = {("no", "no"): 0, ("no", "yes"): 0, ("yes", "no"): 0.99, ("yes", "yes"): 0.7}
    cpds = [
        NoisyOr(element, {POWER: 0.95}),
        Table(hot, heats, [element, SCALE]),
        NoisyOr(lamp, {element: 0.98}),
    ]
    return ConditionalNetwork([POWER, SCALE], [hot, lamp], cpds, name="heater")


def espresso_machine() -> Network:
    """Good coffee needs pressure from the pump and heat from the heater."""
    pressure, heating = pump(), heater()
    coffee = NoisyAnd(
        binary("Coffee", "bad", "good"), {pressure.child: 1, heating.outputs[0]: 0.9}, leak=0.05
    )
    return Network([Table(POWER, 0.98), Table(OLD, 0.3), Table(SCALE, 0.25), pressure, heating, coffee])
