"""Parts of the Playground and Lessons pages."""
