"""The one trainer: word2vec with negative sampling."""
