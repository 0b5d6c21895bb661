"""Threads, progress and the checks of plain arguments."""
