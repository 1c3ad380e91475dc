"""Expressions and results as .geo text, LaTeX and code."""
