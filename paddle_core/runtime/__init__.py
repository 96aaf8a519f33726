"""Plans and runs programs, given as descs."""
