"""The data of the chapters and of the experiments."""
