"""Keep secrets out of the copies that enter shared history."""
