"""Model providers: credentials, wire formats, retries, rate limits and prices."""
