"""Users' own players: Python objects, and programs that speak the bot protocol."""
