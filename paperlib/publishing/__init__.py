"""Showing things to people: results, plots, reports, executed notebooks and the book."""
