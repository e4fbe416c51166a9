"""What a check and a diagnosis share: blame, repairs and decisions."""
