"""The teacher's secret, and each student's random numbers, which come from it."""

import getpass
import hashlib
import hmac
import secrets
import sys
from itertools import pairwise

import numpy as np


def ask() -> str:
    """Not an argument or a variable, which shell histories and other programs see."""
    if sys.stdin.isatty():
        return getpass.getpass("Your secret (or Enter, to be offered one): ").strip()
    return sys.stdin.readline().strip()


def stretched(secret: str) -> bytes:
    """A student can test guesses against their own table, so each guess is slow."""
    # Repeats and runs, such as abcabc and 12345, take few different steps.
    steps = {ord(b) - ord(a) for a, b in pairwise(secret)}
    if len(secret) < 20 or len(steps) < 12:
        problem = "That secret is too easy to guess" if secret else "A secret is needed"
        raise ValueError(
            f"{problem}: use 20 or more random characters. Here is a new one. Keep it "
            f"in your password manager, and run this again:\n\n{secrets.token_hex(16)}"
        )
    return hashlib.pbkdf2_hmac("sha256", secret.encode(), b"assignment", 600_000)


def generator(key: bytes, student: str, part: str) -> np.random.Generator:
    digest = hmac.digest(key, f"{part} {student}".encode(), "sha256")
    return np.random.default_rng(int.from_bytes(digest))
