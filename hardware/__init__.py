"""Lines: everything that carries a call. They know nothing of customers."""
