"""How many components? Information criteria, and a bootstrap of the likelihood ratio.

The ratio has no chi-squared limit here, because the smaller mixture lies in the singular locus of the larger.
"""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Seed, generator, whole
from pgmnb.core.progress import progress
from pgmnb.mixtures.fitting import FamilyFit, fit
from pgmnb.mixtures.mixture import Mixture


def compare(fits: Iterable[FamilyFit], bootstrap: int = 0, seed: Seed = 0) -> pd.DataFrame:
    """A row for each fit of one mixture to one data set, by its number of components.

    With `bootstrap` samples, `p` tests each against the one above it: small means that it is needed.
    """
    fits = list(fits) if isinstance(fits, Iterable) else []
    if not fits or not all(isinstance(getattr(own, "model", None), Mixture) for own in fits):
        raise ModelError("compare needs a list of fitted mixtures.")
    rng = generator(seed)
    fits.sort(key=lambda own: own.model.k)
    for a, b in itertools.pairwise(fits):
        same = a.data.columns.keys() == b.data.columns.keys() and all(
            np.array_equal(c, b.data.columns[n]) for n, c in a.data.columns.items()
        )
        if (
            a.model.base != b.model.base
            or a.model.k == b.model.k
            or not same
            or not np.array_equal(a.data.weights, b.data.weights)
        ):
            raise ModelError(
                "The fits must be of one family, to the same data, with different numbers of components."
            )
    rows = [
        [
            own.log_likelihood,
            own.n_parameters,
            own.g2,
            own.df,
            own.aic,
            own.bic,
            own.identifiable.answer.partition(",")[0],
        ]
        for own in fits
    ]
    columns = ["log-likelihood", "dimension", "G²", "df", "AIC", "BIC", "identifiable"]
    table = pd.DataFrame(rows, pd.Index([own.model.k for own in fits], name="k"), columns)
    if whole(bootstrap, 0, "The number of bootstrap samples"):
        with progress("Bootstrap", bootstrap * (len(fits) - 1)) as tick:
            table["p"] = np.nan
            for null, larger in itertools.pairwise(fits):
                as_large = 0
                for _ in range(bootstrap):
                    data = null.simulate(rng)
                    # Less effort than the real data got would shrink these ratios, and so shrink p.
                    small, large = (
                        fit(own.model, data, None, rng, own.effort).log_likelihood for own in (null, larger)
                    )
                    as_large += large - small >= larger.log_likelihood - null.log_likelihood - 1e-6
                    tick()
                table.loc[larger.model.k, "p"] = (1 + as_large) / (1 + bootstrap)
    return table
