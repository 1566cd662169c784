"""Region features from a frozen, pretrained backbone."""
