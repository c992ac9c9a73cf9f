"""What of the plan a pull request or a merge carries: `choice` picks the commands, and `packing` makes the files."""
