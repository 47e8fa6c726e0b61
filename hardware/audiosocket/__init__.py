"""Calls passed on by Asterisk over AudioSocket."""
