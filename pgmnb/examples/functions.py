"""Networks with a deterministic node. The graphs are the textbook's, and the numbers are our own."""

from pgmnb.core.variables import Discrete, binary
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.table import Table
from pgmnb.network import Network


def blood_types() -> Network:
    """Two alleles fix a blood type, which two imperfect tests then read."""
    first, second = Discrete("G1", ["a", "b", "o"]), Discrete("G2", ["a", "b", "o"])
    blood, anti_a, anti_b = Discrete("Type", ["a", "b", "ab", "o"]), binary("AntiA"), binary("AntiB")
    return Network(
        [
            Table(first, [0.3, 0.1, 0.6]),
            Table(second, [0.3, 0.1, 0.6]),
            Deterministic(blood, [first, second], lambda g1, g2: "".join(sorted({g1, g2} - {"o"})) or "o"),
            Table(anti_a, {"a": 0.95, "b": 0.02, "ab": 0.95, "o": 0.02}, [blood]),
            Table(anti_b, {"a": 0.02, "b": 0.95, "ab": 0.95, "o": 0.02}, [blood]),
        ]
    )


def xor_gate(function: str = "xor") -> Network:
    """D → A → E, with C = A xor B. Another named function can take the place of xor."""
    a, b, c, d, e = map(binary, "ABCDE")
    return Network(
        [
            Table(d, 0.5),
            Table(a, {0: 0.2, 1: 0.7}, [d]),
            Table(b, 0.4),
            Deterministic(c, [a, b], function),
            Table(e, {0: 0.1, 1: 0.6}, [a]),
        ]
    )


def or_gate() -> Network:
    """C = A or B, with two noisy readings of it, D and E."""
    a, b, c, d, e = map(binary, "ABCDE")
    readings = Table(d, {0: 0.1, 1: 0.9}, [c]), Table(e, {0: 0.3, 1: 0.8}, [c])
    return Network([Table(a, 0.3), Table(b, 0.4), Deterministic(c, [a, b], "or"), *readings])
