"""What is known about libraries whose code is not read."""

from pathlib import Path

SUMMARY_FOLDER = Path(__file__).parent / "summaries"
"""Each file there stands in for one package, and is interpreted as if it were its source."""
