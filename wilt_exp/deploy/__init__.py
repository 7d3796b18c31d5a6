"""Using a saved model: prediction and export."""
