"""The transaction as a state machine: events in, steps out, with no I/O and no clock."""
