"""Recurrent layers: `rnn` on padded batches, and `lstm` and `gru` on LoD sequences."""
