"""What `import paddle` gives in place of Paddle: tables that map its names onto ours, and its quirks.

`importer` reads the tables. `paddle_core.inference.install` adds the predictor's names, and starts it.
"""
