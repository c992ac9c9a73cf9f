"""Text that is to be stored."""


def storable(text: str) -> str:
    """With a `?` for each lone surrogate, which is how Python holds a byte of a name that it could not decode."""
    return text.encode(errors="replace").decode()
