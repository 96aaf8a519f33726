"""Control flow, feed and fetch, and tensor arrays."""
