"""Encoding values as the text and bytes of HTTP, and decoding them again."""
