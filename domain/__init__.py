"""Items, events and deciders. Pure: no I/O and no clock."""
