"""Networks with independent causes."""

import numpy as np

from pgmnb.core.numbers import Number
from pgmnb.core.variables import Discrete, binary
from pgmnb.cpds.noisy import NoisyMax, NoisyOr
from pgmnb.cpds.scores import Logistic
from pgmnb.cpds.table import Table
from pgmnb.network import Network


def professor(leak: Number = 0) -> Network:
    """Good questions (Q) or a good final paper (F) may each earn a good letter (L)."""
    q, f, letter = binary("Q"), binary("F"), binary("L", off="low", on="high")
    return Network([Table(q, 0.3), Table(f, 0.6), NoisyOr(letter, {q: 0.8, f: 0.9}, leak)])


def fever() -> Network:
    """Three illnesses and a graded fever, with invented numbers."""
    cold, flu, malaria = map(binary, ["Cold", "Flu", "Malaria"])
    effects = {cold: [0.6, 0.35, 0.05], flu: [0.1, 0.4, 0.5], malaria: [0.05, 0.15, 0.8]}
    graded = NoisyMax(Discrete("Fever", ["none", "mild", "high"]), effects, leak=[0.98, 0.02, 0])
    return Network([Table(cold, 0.2), Table(flu, 0.05), Table(malaria, 0.001), graded])


def spam() -> Network:
    """Three features of a message and a logistic verdict on it, with invented numbers."""
    link, urgent, friend = map(binary, ["Link", "Urgent", "Friend"])
    verdict = Logistic(binary("Spam"), {link: 2.0, urgent: 1.5, friend: -3.0}, bias=-1.0)
    return Network([Table(link, 0.4), Table(urgent, 0.2), Table(friend, 0.3), verdict])


def diagnosis(
    causes: int = 600,
    findings: int = 4000,
    parents: tuple[int, int] = (10, 40),
    leaks: tuple[float, float] = (1e-4, 1e-2),
    seed: int = 0,
) -> Network:
    """A random two-layer noisy-OR network: rare diseases `d0, d1, ...` over findings `f0, f1, ...`."""
    rng = np.random.default_rng(seed)
    diseases = [binary(f"d{i}") for i in range(causes)]
    priors = [Table(disease, p) for disease, p in zip(diseases, rng.uniform(0.001, 0.02, causes).tolist())]
    symptoms = []
    for i in range(findings):
        chosen = rng.choice(causes, min(causes, int(rng.integers(parents[0], parents[1] + 1))), replace=False)
        strengths = dict(zip((diseases[j] for j in chosen), rng.uniform(0.05, 0.9, len(chosen)).tolist()))
        symptoms.append(NoisyOr(binary(f"f{i}"), strengths, leak=np.exp(rng.uniform(*np.log(leaks)))))
    return Network([*priors, *symptoms])
