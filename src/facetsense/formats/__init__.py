"""Reading and writing: text files, tables, word-vector files and the model file."""
