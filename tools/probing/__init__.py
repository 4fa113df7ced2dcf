"""What `tools/probe.py` runs in an interpreter that has torch."""
