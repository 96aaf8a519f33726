"""Linear algebra: products of tensors, solvers and factorisations."""
