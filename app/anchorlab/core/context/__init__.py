"""What the words around each mention say about it: negated, historical, someone else's or hypothetical."""
