"""What the service says and shows to callers: one folder for each language."""
