"""The science. Arrays in, arrays out: no database, files or web."""
