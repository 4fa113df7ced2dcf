"""Reading what Dynamo did from a saved log, in place of watching a command."""
