"""The database, and the array files that can be recomputed from it."""
