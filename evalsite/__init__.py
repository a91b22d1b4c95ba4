"""The site itself: settings, URLs, the `evalsite` command, and what every page and endpoint shares."""
