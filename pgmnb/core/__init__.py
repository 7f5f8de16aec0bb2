"""Variables, distributions, parameters, verdicts and errors."""
