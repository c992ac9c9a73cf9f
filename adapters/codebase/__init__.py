"""What a checkout's files say of its code."""
