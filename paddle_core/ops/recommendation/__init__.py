"""The ops of click-through, ranking and retrieval models."""
