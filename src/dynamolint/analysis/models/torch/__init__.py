"""Models of torch and NumPy."""
