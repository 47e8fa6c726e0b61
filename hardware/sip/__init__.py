"""SIP calls, direct or through a registrar."""
