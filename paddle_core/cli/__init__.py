"""The `paddle-core` command."""
