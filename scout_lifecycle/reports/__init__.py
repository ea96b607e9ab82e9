"""Check and repair one scout report."""
