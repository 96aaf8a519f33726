"""Functions that build programs. public.py lists those that `framework` exports."""
