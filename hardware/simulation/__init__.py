"""Lines with no hardware: a loopback, a simulated caller and an emulated modem."""
