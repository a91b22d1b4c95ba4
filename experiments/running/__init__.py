"""Running an experiment: planning its units, making each cell, storing cells, and ending the run."""
