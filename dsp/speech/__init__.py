"""Measuring speech: frames, endpoints, LPC, pitch and time warping."""
