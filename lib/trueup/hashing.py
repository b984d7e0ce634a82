"""Fingerprints that are the same on every machine."""

import hashlib
import json


def fingerprint(*parts: object) -> int:
    """A hash of JSON-like values that fits Spark's BIGINT."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1
