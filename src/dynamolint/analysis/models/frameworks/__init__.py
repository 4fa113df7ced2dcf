"""Models of the libraries around torch, one file for each."""
