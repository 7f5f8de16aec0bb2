"""Parameters, and the shapes of trees, from data."""
