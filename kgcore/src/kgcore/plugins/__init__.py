"""How plugins are declared, found and loaded."""
