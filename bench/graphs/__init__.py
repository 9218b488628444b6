"""The graph engine beside SciPy and serial first-fit, on R-MAT and on a grid of roads."""
