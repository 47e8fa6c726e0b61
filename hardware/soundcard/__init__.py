"""A sound card, wired to a telephone line or to a microphone and speaker."""
