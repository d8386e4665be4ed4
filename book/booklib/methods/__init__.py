"""Definitions and algorithms that the chapters use, and no public measure does."""
