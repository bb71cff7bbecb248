"""Grouping words into facets, and fitting a subspace to each group."""
