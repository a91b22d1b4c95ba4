"""Prompts, their immutable versions, and templating."""
