"""Features, learning, ranking and suggestions. docs/method.md explains the method."""
