"""The benchmark of the Deblur family, through HTTP."""
