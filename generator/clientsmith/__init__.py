"""Typed Python clients from OpenAPI documents. The command line is the public interface."""
