"""Data: the papers' image sets and toy problems, scikit-learn's tables, and users' files."""
