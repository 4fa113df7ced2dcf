"""Fixes that take a test of data into the graph, or do without it."""
