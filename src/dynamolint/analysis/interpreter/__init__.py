"""The walk over LibCST trees. Its modules call each other, so they import each other whole."""
