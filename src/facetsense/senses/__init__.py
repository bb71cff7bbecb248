"""Word senses: annotate each token, train on the tagged text, answer questions."""
