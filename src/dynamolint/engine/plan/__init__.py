"""The cheapest route from each compile site to one graph."""
