"""Model families and the saved model."""
