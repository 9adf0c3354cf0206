"""The JSON API. web/pages/api.py puts it under /api."""
