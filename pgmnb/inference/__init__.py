"""Posteriors, most probable explanations and samples, for any set of CPDs."""
