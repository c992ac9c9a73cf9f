"""What people type: dates, plans and YAML."""
