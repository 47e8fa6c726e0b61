"""A take: recording it, finding its flaws, and knowing it again."""
