"""What is true of a program: what each op reads and writes, which write it sees, and what shapes result.

Planning, gradients and every edit ask this layer. `lowering.graph_of` is the way in.
"""
