"""One module per kind of job: its name as KIND, and the service that does it as WORK."""
