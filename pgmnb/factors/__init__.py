"""Sums of products of arrays. Nothing here knows about CPDs or probabilities."""
