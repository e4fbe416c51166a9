"""The ways that one cell goes wrong, and how to undo each."""
