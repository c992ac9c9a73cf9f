"""Telling cheaply whether a file, or some bytes, are still the same."""

import os
import zlib
from pathlib import Path


def checksum(data: bytes) -> str:
    """Tells contents apart, where nobody gains by a forgery. `hashlib` would cost every read the loading of OpenSSL."""
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}{len(data):x}"


def fingerprint(*paths: Path | str) -> str:
    """Changes whenever one of these files does."""
    parts = []
    for path in paths:
        try:
            stat = os.stat(path)
            parts.append(f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}")
        except OSError:
            parts.append("-")
    return " ".join(parts)
