"""What the models of Hydra, OmegaConf and the plain loaders share."""
