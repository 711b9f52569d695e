"""What is read and stored: text, positions, records and shipped files."""
