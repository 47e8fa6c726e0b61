"""Scripted calls written in TOML: reading them, placing them, and checking what they expect."""
