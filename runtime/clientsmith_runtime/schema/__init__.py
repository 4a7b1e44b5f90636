"""Models, and checking JSON data against their types."""
