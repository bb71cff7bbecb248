"""Tables as they are exported, as a stream of rows."""
