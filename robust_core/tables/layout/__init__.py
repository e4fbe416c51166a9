"""Finding the table within a grid: its header, its rows of data and its names."""
