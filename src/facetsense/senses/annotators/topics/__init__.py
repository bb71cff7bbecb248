"""The default annotator, which tells senses apart by the topics of their contexts."""
