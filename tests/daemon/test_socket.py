"""The real server on a real socket, with records published by the test."""

import asyncio
import json
import socket
import stat
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from msgspec import defstruct

from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import Health
from stirwatch.model.signals import Signal
from stirwatch.outputs.socket.client import ask
from stirwatch.outputs.socket.feeds import coco_rle
from stirwatch.outputs.socket.server import MAX_CLIENTS, SocketServer, bind
from tests.support.parts import Parts
from tests.support.waiting import wait_until


class LaggingLog(list):
    """An event log whose disk is ten records behind."""

    def lines_from(self, seq):
        return (record.line() for record in self[:-10] if record.seq >= seq)


Status = defstruct("Status", [("state", str), ("last_seq", int), ("armed", bool)])


class Served(Parts):
    def __init__(self, path):
        super().__init__()
        self.path, self.state, self.errors, self.opened = path, "watching", [], []
        self.archive = LaggingLog()
        self.bus.subscribe(self.archive.append)
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(lambda _, context: self.errors.append(context))
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.run(self.start())

    async def start(self):
        self.server = SocketServer(
            self.settings,
            self.bus,
            self.archive,
            self.arming,
            self.stats,
            Signal(),
            lambda: Status(self.state, self.bus.next_seq - 1, self.arming.armed),
            sample=None,
        )
        await self.server.listen(self.path)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    def publish(self, count=1, detail=""):
        for _ in range(count):
            self.bus.publish(Health(problem="test", ok=True, detail=detail))
        self.run(asyncio.sleep(0))

    def client(self, *requests):
        """Returns once the server has answered the requests."""
        client = Client(self.path)
        self.opened.append(client)
        for request in requests:
            assert client.ask(request)["ok"]
        return client


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(60)
        self.lines = self.socket.makefile("rb")

    def ask(self, request):
        line = request if isinstance(request, bytes) else json.dumps(request).encode()
        self.socket.sendall(line + b"\n")
        return self.read()

    def read(self):
        return json.loads(self.lines.readline())

    def seqs(self, count):
        return [self.read()["seq"] for _ in range(count)]

    def close(self):
        self.lines.close()
        self.socket.close()


STATUS = {"cmd": "status"}


@pytest.fixture
def served(short_dir):
    served = Served(short_dir / "run" / "s.sock")
    yield served
    for client in served.opened:
        client.close()
    served.run(served.server.close())
    served.loop.call_soon_threadsafe(served.loop.stop)
    assert not served.errors
    assert not served.path.exists()


def test_clients_that_send_nothing_get_every_later_record(served):
    served.publish()
    clients = [served.client() for _ in range(20)]
    served.client(STATUS)  # accepted after the others
    served.publish(3)
    assert [client.seqs(3) for client in clients] == [[2, 3, 4]] * 20


def test_it_is_closed_to_other_users(served):
    assert stat.S_IMODE(served.path.stat().st_mode) == 0o660


@pytest.mark.parametrize("from_seq", [0, 700, 2990])
def test_a_replay_joins_the_live_records_with_no_gap_or_repeat(served, from_seq):
    served.publish(3000, "x" * 1000)  # more than a live client may leave unread
    client = served.client({"cmd": "replay", "from_seq": from_seq})
    served.publish(50)
    expected = list(range(max(1, from_seq), 3051))
    assert client.seqs(len(expected)) == expected
    served.publish()
    assert client.seqs(1) == [3051]


def test_a_replay_keeps_up_with_records_made_meanwhile(served):
    served.publish(3000, "x" * 1000)
    client = served.client({"cmd": "replay", "from_seq": 1})
    assert client.seqs(1) == [1]
    served.publish(1000)
    assert client.seqs(3999) == list(range(2, 4001))


@pytest.mark.parametrize("turns", range(4))
def test_closing_in_the_middle_of_a_replay_does_not_wait_for_the_client(served, turns):
    served.publish(3000)
    client = served.client()

    async def close_while_it_replays():
        client.socket.sendall(b'{"cmd": "replay", "from_seq": 1}\n')
        while not any(1 < each.next_seq < 3000 for each in served.server._records.clients):
            await asyncio.sleep(0)
        for _ in range(turns):
            await asyncio.sleep(0)
        closing = asyncio.create_task(served.server.close())
        return not (await asyncio.wait([closing], timeout=20))[1]

    threading.Thread(target=client.lines.read, daemon=True).start()
    assert served.run(close_while_it_replays())


def test_a_replay_from_the_future_is_just_live(served):
    client = served.client({"cmd": "replay", "from_seq": 10**9})
    served.publish()
    assert client.seqs(1) == [1]


def test_a_client_that_never_reads_is_dropped_and_others_lose_nothing(served):
    stalled, reader = served.client(STATUS), served.client(STATUS)
    for seq in range(1, 301):
        served.publish(1, "x" * 10_000)
        assert reader.seqs(1) == [seq]
    assert served.drops() == {"socket_clients": 1}
    assert len(stalled.lines.read()) < 2_000_000


def test_a_client_that_has_stopped_sending_still_listens(served):
    client = served.client(STATUS)
    client.socket.shutdown(socket.SHUT_WR)
    served.client(STATUS)
    served.publish()
    assert client.seqs(1) == [1]


def test_clients_are_limited_and_those_that_leave_make_room(served):
    clients = [served.client(STATUS) for _ in range(MAX_CLIENTS)]
    assert served.client().read()["error"] == f"over {MAX_CLIENTS} clients"
    with pytest.raises(StirwatchError, match="clients"):
        ask(served.path, "status")
    for client in clients:
        client.close()
    wait_until(lambda: not served.server._tasks)
    assert ask(served.path, "status")["ok"]


def test_a_long_request_is_refused_without_waiting_for_its_end(served):
    client = served.client()
    client.socket.sendall(b"x" * 5000)
    assert "4096 bytes" in client.read()["error"]
    assert client.lines.read() == b""


def test_a_flood_of_requests_is_cut_off(served):
    client = served.client()
    client.socket.sendall(b'{"cmd": "arm"}\n' * 500)
    replies = [json.loads(line) for line in client.lines]
    assert "20 requests a second" in replies[-1]["error"]
    assert 100 < len(replies) < 500


def test_a_trigger_that_could_not_make_an_event_says_so(served):
    served.state = "no_camera"
    with pytest.raises(StirwatchError, match="no pictures"):
        ask(served.path, "trigger")
    ask(served.path, "disarm")
    with pytest.raises(StirwatchError, match="disarmed"):
        ask(served.path, "trigger")
    assert served.arming.take_trigger() is None


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.none())
REQUESTS = st.builds(
    lambda cmd, fields: json.dumps({"cmd": cmd, **fields}).encode(),
    st.sampled_from(["replay", "masks", "status", "trigger"]) | VALUES,
    st.dictionaries(st.sampled_from(["from_seq", "on", "label", "duration_s"]), VALUES, max_size=2),
)


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(REQUESTS | st.binary().filter(lambda line: line.strip() and b"\n" not in line))
@example(b'{"a":' + b"[" * 4000)
@example(b'{"cmd": "trigger", "label": "\xff"}')
@example(b'{"cmd": "trigger", "label": "\\ud800"}')
@example(b'{"cmd": "replay", "from_seq": ' + b"9" * 4000 + b"}")
def test_any_request_gets_one_reply_and_the_connection_goes_on(served, line):
    client = served.client()
    reply = client.ask(line)
    assert reply["type"] == "reply" and (reply["ok"] or reply["error"])
    assert client.ask(STATUS)["status"]["armed"]
    client.close()


def test_only_a_dead_daemons_socket_is_taken_over(short_dir):
    path = short_dir / "s.sock"
    with bind(path) as first:
        first.listen()
        with pytest.raises(StirwatchError, match="another daemon"):
            bind(path)
    bind(path).close()
    (short_dir / "notes").write_text("mine")
    with pytest.raises(StirwatchError, match="not a socket"):
        bind(short_dir / "notes")
    assert (short_dir / "notes").read_text() == "mine"
    with pytest.raises(StirwatchError, match="107 bytes"):
        bind(short_dir / ("x" * 120))


def test_rle_runs_down_the_columns_from_background():
    mask = np.array([[255, 0, 0], [255, 255, 0]], np.uint8)
    assert coco_rle(mask) == {"size": [2, 3], "counts": [0, 2, 1, 1, 2]}


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_rle_decodes_to_the_mask(mask):
    rle = coco_rle(mask.astype(np.uint8) * 255)
    runs = np.repeat(np.arange(len(rle["counts"])) % 2, rle["counts"])
    assert np.array_equal(runs.reshape(rle["size"], order="F"), mask)
