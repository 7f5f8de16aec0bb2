"""The dimension and the vanishing ideal of any polynomial map, on python-flint."""
