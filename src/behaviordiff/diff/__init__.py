"""Pure differs: each takes both sides' samples and gives findings and noise."""
