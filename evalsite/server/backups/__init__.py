"""A backup is a ZIP file: a manifest, the secrets, each table in COPY's text format, and the media.

It takes no pg_dump, whose version would have to suit the servers at both ends.
"""
