"""Players made of a few fixed rules."""
