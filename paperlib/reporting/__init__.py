"""How a result is stated: bounds and their rounding, summaries, figures and progress."""
