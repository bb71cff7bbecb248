"""Facets: embedding, word directions, grouping, subspaces, and the space they make."""
