"""The packages of a virtual or conda environment, from its files alone. Nothing of it is run."""
