"""Documents that another tool wrote, which keep their own text as the state changes."""
