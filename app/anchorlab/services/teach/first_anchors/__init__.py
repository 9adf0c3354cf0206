"""Offer a phenotype its first anchors, from the condition's name."""
