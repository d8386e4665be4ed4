"""What we add for users: the expected error, the suspect labels and the learning curve."""
