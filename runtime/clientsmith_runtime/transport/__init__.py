"""Connections: sending one request and reading its response."""
