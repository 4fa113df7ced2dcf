"""Models of the libraries around torch, one file for each.

A file may set `ROOT_WORDS` to a tuple of string literals. Code that has one of them as a name, an
attribute, a keyword or a whole string is then walked, as code that names `compile` is.
"""
