"""Putting a backup into a store that is in use, without undoing what must stay done."""
