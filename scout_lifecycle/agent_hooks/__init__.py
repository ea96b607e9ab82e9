"""What runs inside a coding agent's hooks: capturing scouts, and recalling them."""
