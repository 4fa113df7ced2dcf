"""What is known about the API of torch and NumPy."""
