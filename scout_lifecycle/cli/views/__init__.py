"""How results that several commands share, or that are long, look to people."""
