"""Find every patient who has a condition, from a few anchors."""
