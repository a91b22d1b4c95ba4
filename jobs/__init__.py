"""The job runner: pumps lease units of work, carry them out, and store the outcomes in batches."""
