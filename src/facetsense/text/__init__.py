"""From text to numbers: tokens, the encoded corpus and bags of words."""
