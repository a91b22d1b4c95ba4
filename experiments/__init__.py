"""Experiments: specs, running, the grid, and comparison."""
