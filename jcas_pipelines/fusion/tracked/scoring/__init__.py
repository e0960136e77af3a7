"""Person or not: the evidence of a component."""
