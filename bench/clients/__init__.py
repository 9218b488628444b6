"""Each client beside curl, on the same requests."""
