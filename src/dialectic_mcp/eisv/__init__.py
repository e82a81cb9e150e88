"""The EISV estimator and the pause policy. Pure."""
