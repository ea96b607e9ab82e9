"""Read scouts back: list, search, show, recall and count them."""
