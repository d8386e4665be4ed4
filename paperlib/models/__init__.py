"""What a torch model computes: its graph, its answers, and feature maps."""
