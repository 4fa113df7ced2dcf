"""Describing fixes, and showing that they hold for every way to the code."""
