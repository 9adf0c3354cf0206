"""The manual in docs/, as the product serves it."""
