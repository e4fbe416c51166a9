"""The pages lay out and delegate: all computing is in `robust_core`."""
