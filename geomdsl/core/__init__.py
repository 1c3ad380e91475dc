"""Typed, immutable expressions, and the interface of an algebra."""
