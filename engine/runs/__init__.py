"""Running the user's agent on the plan, with nobody watching."""
