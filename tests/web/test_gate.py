import asyncio

import pytest

from stirwatch.outputs.web.gate import SESSION_S, Gate, TooManyGuesses
from stirwatch.settings.passwords import hash_password, is_password_hash, password_matches

PASSWORD = "sésame ouvre-toi"
HASH = hash_password(PASSWORD)


class Clock:
    now_s = 0.0

    def __call__(self):
        return self.now_s


def test_a_hash_is_salted_and_matches_only_its_password():
    assert is_password_hash(HASH)
    assert hash_password(PASSWORD) != HASH
    assert password_matches("se\u0301same ouvre-toi", HASH)
    assert not password_matches(PASSWORD + " ", HASH)


def test_the_wait_doubles_and_binds_only_the_guesser():
    async def scenario():
        clock = Clock()
        gate = Gate(HASH, clock)
        assert await gate.accepts(PASSWORD, "127.0.0.3")
        for _ in range(2):
            assert not await gate.accepts("guess", "127.0.0.2")
        waits_s = []
        for _ in range(8):
            assert not await gate.accepts("guess", "127.0.0.2")
            with pytest.raises(TooManyGuesses) as refusal:
                await gate.accepts(PASSWORD, "127.0.0.2")
            assert await gate.accepts(PASSWORD, "127.0.0.3")
            waits_s.append(refusal.value.wait_s)
            clock.now_s += waits_s[-1]
        assert waits_s == [1, 2, 4, 8, 16, 32, 60, 60]
        assert await gate.accepts(PASSWORD, "127.0.0.2")

    asyncio.run(scenario())


def test_guesses_sent_together_get_no_more_answers_than_one_by_one():
    async def scenario():
        gate = Gate(HASH, Clock())
        guesses = (gate.accepts(f"guess {n}", "127.0.0.2") for n in range(50))
        return await asyncio.gather(*guesses, return_exceptions=True)

    answers = asyncio.run(scenario())
    assert sum(isinstance(answer, TooManyGuesses) for answer in answers) >= 47


def test_sessions_end():
    clock = Clock()
    gate = Gate(HASH, clock)
    kept, closed = gate.open_session(), gate.open_session()
    gate.close_session(closed)
    assert [gate.has_session(token) for token in (kept, closed, "")] == [True, False, False]
    clock.now_s += SESSION_S
    assert not gate.has_session(kept)
