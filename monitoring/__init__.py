"""Evals at work on production traffic: live scoring, re-scoring and people in the loop."""
