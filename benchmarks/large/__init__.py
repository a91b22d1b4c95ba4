"""One large project, and every address in it."""
