"""The unattended microphone-and-speaker station."""
