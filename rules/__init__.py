"""One folder for each rule. The engine finds them by walking this package."""
