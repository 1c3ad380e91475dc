"""Imports, scopes and index notation, lowered to the primitives of `core`."""
