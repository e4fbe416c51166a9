"""What the Playground and the Lessons compute. `robust_core.figures` draws it."""
