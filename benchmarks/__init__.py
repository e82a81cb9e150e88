"""The product's figures, each beside its baseline: `python -m benchmarks`."""
