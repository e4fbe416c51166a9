"""The fit that needs no tuning: a search for the rows to trust, then a verdict on every row."""
