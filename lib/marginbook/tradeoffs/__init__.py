"""The first paper: standard against Wasserstein adversarial risk."""
