"""Short hashes that stand for a text which is not kept."""

from hashlib import sha256


def short_digest(text: str) -> str:
    """Hash a text to 8 digits: enough to tell one agent's commands, files or tests apart."""
    return digest(text)[:8]


def digest(text: str) -> str:
    """Hash a text, without the white space around it, to 16 hexadecimal digits."""
    return sha256(text.strip().encode(errors="surrogatepass")).hexdigest()[:16]
