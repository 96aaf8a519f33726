"""`sum`, which adds up dense tensors, SelectedRows or tensor arrays, as gradients need."""

__all__: list[str] = []
