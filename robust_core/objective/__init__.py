"""The one objective that every estimator minimises: its losses, its value and its local steps."""
