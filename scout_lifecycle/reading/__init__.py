"""Read scouts back: list, search, recall and count them."""
