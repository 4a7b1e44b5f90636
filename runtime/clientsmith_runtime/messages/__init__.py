"""The request and the response, as hooks and callers see them."""
