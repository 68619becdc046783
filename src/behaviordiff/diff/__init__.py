"""One pure differ a category: each side's samples in, findings and noise out."""
