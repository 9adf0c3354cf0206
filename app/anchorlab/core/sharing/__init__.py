"""Carry a definition from one cohort, or one revision, to another."""
