"""Measuring engines on labelled speech."""
