"""The optimisers' ops, and the ops on SelectedRows."""
