"""What one file's text and tree say, without following the program."""
