"""Numerical methods on arrays: running plans, maximising and integrating. They know no statistics."""
