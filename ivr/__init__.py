"""The service. docs/architecture.md shows its rooms, and which may import which."""
