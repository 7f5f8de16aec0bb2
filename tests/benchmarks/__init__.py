"""Timings beside the peers. Run `uv run python -m tests.benchmarks [NAME ...]`."""
