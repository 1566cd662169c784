"""From a trained model to paragraphs."""
