"""What is true of a program: what each op reads and writes, its shapes, and whether it is valid."""
