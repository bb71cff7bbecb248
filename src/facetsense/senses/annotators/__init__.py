"""Ways to say which sense each token has. `senses/methods.py` lists them."""
