"""What a check and a diagnosis share: blame, repairs, decisions and the list of rows."""
