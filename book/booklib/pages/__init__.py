"""What a chapter shows: sentences, tables, figures and verdicts."""
