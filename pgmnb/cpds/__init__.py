"""Conditional probability distributions: the protocol in `base`, then one module for each kind."""
