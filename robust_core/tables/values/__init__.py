"""From text to numbers, dates and labels."""
