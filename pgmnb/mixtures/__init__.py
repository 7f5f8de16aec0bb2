"""Families of discrete distributions, their mixtures, and latent class models."""

from pgmnb.mixtures.basic import Binomial, Independence
from pgmnb.mixtures.comparison import compare
from pgmnb.mixtures.latent import latent_classes
from pgmnb.mixtures.mapped import family
from pgmnb.mixtures.mixture import Mixture

__all__ = ["Binomial", "Independence", "Mixture", "compare", "family", "latent_classes"]
