"""Policies: each looks at a request or a response and returns a decision."""
