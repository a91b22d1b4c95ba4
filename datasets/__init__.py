"""Datasets: rows with stable ids, snapshots, labels, and the files that they come from and go to."""
