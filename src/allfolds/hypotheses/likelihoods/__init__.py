"""Likelihoods for regression, a class each. `regression.likelihood` says what one provides.

Plain NumPy is enough. The log densities that are used most are compiled loops over subsets, rows
and draws, which write over η and are three to ten times faster.
"""
