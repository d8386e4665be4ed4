"""Networks, the one training loop that all experiments share, and its variants."""
