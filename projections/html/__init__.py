"""What the report and the live board share: their look, their graph, and people's text as HTML."""
