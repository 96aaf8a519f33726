"""The ops that carry gradients through tensor arrays and selections."""
