"""Follows a program as Dynamo would, on LibCST trees, without running it."""
