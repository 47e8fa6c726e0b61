"""What the service says: texts and their recordings."""
