"""The formats in which corpora are kept."""
