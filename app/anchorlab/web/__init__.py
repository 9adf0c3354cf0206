"""Thin routes, one module per page."""
