"""Fitting models to data, simulation studies and plots. Each needs NumPy and SciPy."""
