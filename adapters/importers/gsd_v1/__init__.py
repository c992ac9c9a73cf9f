"""Reading a `.planning/` folder of GSD v1."""
