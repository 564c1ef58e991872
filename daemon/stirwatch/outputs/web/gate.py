"""Who may come in: the password, the sessions it opens, and the wait after wrong guesses."""

import asyncio
import hmac
import ipaddress
import math
import secrets
import time
from collections.abc import Callable
from typing import TypeVar

from stirwatch.settings.passwords import password_matches

SESSION_S = 30 * 86400
_FREE_GUESSES = 3
_LONGEST_WAIT_S = 60.0
_FORGET_GUESSES_S = 900.0
_MAX_QUEUED_CHECKS = 8
_MAX_REMEMBERED = 1024

_Value = TypeVar("_Value")


class TooManyGuesses(Exception):
    def __init__(self, wait_s: float) -> None:
        self.wait_s = math.ceil(wait_s)
        super().__init__(f"Too many wrong passwords. Try again in {self.wait_s} s.")


class Gate:
    """Guards one password. A new password gets a new gate, which ends every session."""

    def __init__(self, password_hash: str, clock: Callable[[], float] = time.monotonic) -> None:
        self.password_hash = password_hash
        self._clock = clock
        self._session_ends: dict[str, float] = {}
        self._wrong_guesses: dict[str, tuple[int, float]] = {}  # count, and when the last was
        self._turn = asyncio.Lock()
        self._queued_checks = 0
        # Programs send the password with every request, and only the first pays for scrypt.
        self._digest_key = secrets.token_bytes()
        self._right_digest = b""

    def open_session(self) -> str:
        token = secrets.token_urlsafe()
        _remember(self._session_ends, token, self._clock() + SESSION_S)
        return token

    def close_session(self, token: str) -> None:
        self._session_ends.pop(token, None)

    def has_session(self, token: str) -> bool:
        return self._clock() < self._session_ends.get(token, -math.inf)

    async def accepts(self, password: str, address: str) -> bool:
        """Raises TooManyGuesses, even for the right password, while the address has to wait."""
        client = _client_of(address)
        digest = hmac.digest(self._digest_key, password.encode(), "sha256")
        if self._is_known_right(digest, client):
            return True
        if self._queued_checks >= _MAX_QUEUED_CHECKS:
            self._count_wrong_guess(client)  # or a full queue would make guessing free
            raise TooManyGuesses(1)
        self._queued_checks += 1
        # Shielded, so that hanging up neither saves a guess from being counted nor frees its turn.
        return await asyncio.shield(self._check(password, digest, client))

    async def _check(self, password: str, digest: bytes, client: str) -> bool:
        try:
            async with self._turn:
                if self._is_known_right(digest, client):
                    return True
                if await asyncio.to_thread(password_matches, password, self.password_hash):
                    self._right_digest = digest
                    return True
                self._count_wrong_guess(client)
                return False
        finally:
            self._queued_checks -= 1

    def _is_known_right(self, digest: bytes, client: str) -> bool:
        count, last_at = self._recent_wrong_guesses(client)
        if count >= _FREE_GUESSES:
            pause_s = min(_LONGEST_WAIT_S, 2.0 ** min(count - _FREE_GUESSES, 16))
            if (wait_s := last_at + pause_s - self._clock()) > 0:
                raise TooManyGuesses(wait_s)
        return hmac.compare_digest(digest, self._right_digest)

    def _recent_wrong_guesses(self, client: str) -> tuple[int, float]:
        count, last_at = self._wrong_guesses.get(client, (0, 0.0))
        return (count if self._clock() - last_at < _FORGET_GUESSES_S else 0), last_at

    def _count_wrong_guess(self, client: str) -> None:
        count, _ = self._recent_wrong_guesses(client)
        _remember(self._wrong_guesses, client, (count + 1, self._clock()))


def _client_of(address: str) -> str:
    """One IPv6 host can take any address of its /64, so those count as one client."""
    if ":" not in address:
        return address
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False))


def _remember(table: dict[str, _Value], key: str, value: _Value) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _MAX_REMEMBERED:
        del table[next(iter(table))]
