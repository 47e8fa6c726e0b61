"""Twilio's bidirectional Media Streams."""
