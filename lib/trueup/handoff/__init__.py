"""What trainers need, and the comparison of models. Nothing here loads Spark."""
