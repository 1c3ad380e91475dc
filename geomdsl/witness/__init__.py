"""Values on truncated Taylor series: counterexamples and the audit. Nothing here proves anything."""
