"""What the two papers' estimators share: their features, and their automatic settings."""
