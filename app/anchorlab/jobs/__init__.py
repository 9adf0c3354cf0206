"""Queue wiring: a task takes an id and calls a service."""
