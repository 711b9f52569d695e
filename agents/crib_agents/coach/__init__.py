"""What the coach needs beside the search: plain figures for a card, and one naming of the suits."""
