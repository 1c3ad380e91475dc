"""Searches for wrong verdicts and crashes. See docs/testing.md."""
