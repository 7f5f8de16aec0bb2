"""Published networks."""

from pgmnb.core.variables import binary
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.table import Table
from pgmnb.network import Network


def asia() -> Network:
    """The chest clinic of Lauritzen and Spiegelhalter (1988), with their numbers."""
    names = ["Asia", "Smoker", "Tuberculosis", "Cancer", "Bronchitis", "Either", "X-ray", "Breathless"]
    visit, smoker, tb, cancer, bronchitis, either, xray, breathless = (
        binary(n, off="no", on="yes") for n in names
    )
    short_of_breath = {("no", "no"): 0.1, ("no", "yes"): 0.8, ("yes", "no"): 0.7, ("yes", "yes"): 0.9}
    return Network(
        [
            Table(visit, 0.01),
            Table(smoker, 0.5),
            Table(tb, {"no": 0.01, "yes": 0.05}, [visit]),
            Table(cancer, {"no": 0.01, "yes": 0.1}, [smoker]),
            Table(bronchitis, {"no": 0.3, "yes": 0.6}, [smoker]),
            Deterministic(either, [tb, cancer], "or"),
            Table(xray, {"no": 0.05, "yes": 0.98}, [either]),
            Table(breathless, short_of_breath, [either, bronchitis]),
        ]
    )
