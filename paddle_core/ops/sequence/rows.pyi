"""The common ops that repeat, join, reverse and pad sequences. They move whole rows, of any dtype."""
