"""Items as vectors: from their words, from a sentence encoder, or the user's own."""
