"""The papers' protocols, as sweeps of seeded tasks."""
