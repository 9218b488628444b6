"""The graph engine beside SciPy and serial first-fit, on synthetic graphs."""
