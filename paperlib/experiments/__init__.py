"""The papers' protocols, the sweep runner, stored results and the published values."""
