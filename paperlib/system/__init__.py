"""The machine: devices, precision and files."""
