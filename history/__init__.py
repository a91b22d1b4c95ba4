"""How records are kept: the audit log, immutable versions, and text that PostgreSQL can store."""
