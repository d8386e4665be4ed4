"""The checks of the labs: one module for each lab, with one check for each task."""
