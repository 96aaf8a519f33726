"""`paddle-core exec` puts this folder on PYTHONPATH, so every module in it becomes a top-level one."""
