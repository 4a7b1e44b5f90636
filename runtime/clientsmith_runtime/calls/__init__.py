"""Making a call: its settings, its request, and the loop that applies the policies."""
