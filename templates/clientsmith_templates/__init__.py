"""The Jinja templates of a generated client."""
