"""Promotion: a prompt version reaches production through a review of frozen evidence."""
