"""The rewriting engine: normal forms that hold in every dimension."""
