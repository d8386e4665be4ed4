"""Pure functions on arrays and torch modules: no files, printing, plotting or global state."""
