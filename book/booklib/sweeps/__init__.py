"""Seeded tasks, the runner that survives interruptions, and the store of their results."""
