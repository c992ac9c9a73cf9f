"""What the displays that are kept open show: the board in the browser, and the dashboard. None of it is public."""
