"""What the service remembers, in SQLite or PostgreSQL. Templates are opaque bytes here."""
