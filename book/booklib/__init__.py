"""What only the book needs: its experiments, its pages and its build. It uses ``paperlib``."""
