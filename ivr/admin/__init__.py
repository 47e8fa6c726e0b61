"""What operators do: customers, access, backup, expiry, the webhook and `doctor`."""
