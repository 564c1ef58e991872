"""The web password's stored form: `scrypt:N:r:p:salt:key`, which names its own cost."""

import os
import re
import unicodedata

# As slow to guess as the usual N = 2**17, but in 8 MiB, which a small board can spare.
_COST = (2**13, 8, 10)
_MAX_MEMORY_BYTES = 256 * 2**20
_STORED_FORM = r"scrypt:(8192|16384|32768|65536|131072):8:[1-9]\d?:[0-9a-f]{32}:[0-9a-f]{64}"


def hash_password(password: str) -> str:
    salt = os.urandom(16)
    key = _derive(password, salt, *_COST)
    return ":".join(["scrypt", *map(str, _COST), salt.hex(), key.hex()])


def is_password_hash(text: str) -> bool:
    return re.fullmatch(_STORED_FORM, text) is not None


def password_matches(password: str, stored: str) -> bool:
    import hmac

    _, n, r, p, salt, key = stored.split(":")
    derived = _derive(password, bytes.fromhex(salt), int(n), int(r), int(p))
    return hmac.compare_digest(derived, bytes.fromhex(key))


def _derive(password: str, salt: bytes, n: int, r: int, p: int) -> bytes:
    import hashlib  # loads OpenSSL, which reading the settings should not

    # A phone and a terminal may compose the same accented letter differently.
    typed = unicodedata.normalize("NFC", password).encode()
    return hashlib.scrypt(typed, salt=salt, n=n, r=r, p=p, maxmem=_MAX_MEMORY_BYTES, dklen=32)
