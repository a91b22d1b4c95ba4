"""Audio and images: stored once by content, named by a reference, and served to a project's members."""
