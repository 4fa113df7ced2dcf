"""Runs code on real torch, to measure what the rules claim."""
