"""Builds for other systems on Linux, and tests there what an emulator can run. docs/platforms.md has the commands."""
