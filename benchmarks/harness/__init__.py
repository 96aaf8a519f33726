"""What the suites share: the peers' environments, worker processes and the report."""
