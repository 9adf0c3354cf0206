"""Live scores: what they may see, the frozen scorer, and how a score grows over a stay."""
