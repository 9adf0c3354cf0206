"""How good a ranking and its cut-off are: samples, estimates and their intervals."""
