"""Recorded calls, run through the dialogue."""
