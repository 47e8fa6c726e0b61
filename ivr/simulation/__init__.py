"""Scripted calls, and the synthetic voices that make them."""
