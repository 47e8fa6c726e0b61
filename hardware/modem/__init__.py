"""A V.253 voice modem on a serial port."""
