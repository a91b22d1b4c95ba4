"""Evals: versioned graphs of steps that score an answer, and the statistics of their results."""
