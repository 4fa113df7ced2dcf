"""Which roots to walk."""
