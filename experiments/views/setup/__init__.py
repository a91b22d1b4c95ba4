"""Setting up an experiment: one form, shown as a page, as three steps, or as an edit of a run."""
