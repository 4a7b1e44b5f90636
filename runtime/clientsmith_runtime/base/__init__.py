"""Helpers that know nothing of APIs or calls."""
