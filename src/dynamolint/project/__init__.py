"""Files, settings, target releases, source text and positions."""
