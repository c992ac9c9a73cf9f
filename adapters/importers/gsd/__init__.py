"""Reading a `.gsd/` folder of GSD 2 or GSD Pi."""
