"""From a file to a grid of text, or to a DataFrame where the format has types of its own."""
