"""Tones: Touch-Tone keys, call progress, and the beeps around a take."""
