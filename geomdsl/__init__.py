"""A language and checker for information geometry."""
