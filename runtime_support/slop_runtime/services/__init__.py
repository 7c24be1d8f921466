"""How a program reaches what its host supplies."""
