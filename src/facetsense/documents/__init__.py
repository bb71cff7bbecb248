"""The one reader of users' text: files, tables and Python objects, as a stream of documents."""
