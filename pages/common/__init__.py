"""What the pages share: the data, the chosen model and the page furniture."""
