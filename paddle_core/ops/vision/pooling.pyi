"""Maximum, average and norm pooling over two or three axes."""
