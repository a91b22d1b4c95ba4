"""The `evalsite-client` command."""
