"""The agent playground: one live form that builds, tries and publishes."""
