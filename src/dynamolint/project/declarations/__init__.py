"""Readers of the files in which a project says which torch it needs."""
