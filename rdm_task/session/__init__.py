"""The flow of a session, from its first page to its last trial."""
