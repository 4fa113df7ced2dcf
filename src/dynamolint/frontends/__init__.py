"""Thin layers over the engine."""
