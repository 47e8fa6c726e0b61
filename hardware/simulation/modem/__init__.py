"""A voice modem in software, on a pseudo-terminal, with a simulated caller on its line."""
