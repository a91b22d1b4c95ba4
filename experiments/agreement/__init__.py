"""Expected from agreement: where enough of a run's columns give the same answer, it becomes the row's label."""
