"""What is read and stored: text, positions and shipped files."""
