"""What lets a team trust the journal: redaction, signatures, and the gate for CI."""
