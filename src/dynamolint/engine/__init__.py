"""Runs the rules over a project and grades what they report."""
