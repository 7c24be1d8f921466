"""What `slopc review` compares, and how it prints that."""
