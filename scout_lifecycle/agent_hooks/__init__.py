"""What runs inside a coding agent's hooks: keeping surveys, and offering them."""
