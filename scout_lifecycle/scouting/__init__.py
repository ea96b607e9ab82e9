"""How a scout comes to be: prepared and submitted, or captured; then attached or discarded."""
