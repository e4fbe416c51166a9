"""What a right cell looks like: alone in its column, and given the rest of its row."""
