"""What live results add up to over time, and how far the evals that give them can be trusted."""
