"""One module per group of commands, each with an `app`."""
