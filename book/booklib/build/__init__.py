"""Executing the chapters, collecting their verdicts, and building the book."""
