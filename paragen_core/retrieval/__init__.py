"""Using the training paragraphs themselves, beside a model or in place of one."""
