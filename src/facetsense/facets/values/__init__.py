"""A facet's values: their words, and the one scorer of found, named and taught facets."""
