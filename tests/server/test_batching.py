import asyncio
import time

import pytest

from bert_crf import UserError
from bert_crf.server import batching
from bert_crf.server.batching import Batcher, QueueFullError, TaggingError


def outcomes(batcher, *clients):
    async def main():
        worker = asyncio.create_task(batcher.run())
        results = await asyncio.gather(*clients, return_exceptions=True)
        assert not worker.done()
        return results

    return asyncio.run(main())


def test_waiting_requests_share_a_call_and_get_their_own_answers():
    calls = []
    batcher = Batcher(lambda texts: calls.append(texts) or [[t] for t in texts], 100)
    answers = outcomes(batcher, *map(batcher.tag, [["a"], [], ["b", "c"]]))
    assert answers == [[["a"]], [], [["b"], ["c"]]]
    assert calls == [["a", "b", "c"]]


def test_a_batch_is_bounded(gate):
    batcher = Batcher(gate, 100_000)
    half, large = batching.BATCH_CHARACTERS // 2 - 2, 20_000
    outcomes(batcher, *(batcher.tag(["好" * size]) for size in [half, half, half, large, 1]))
    lengths = [list(map(len, batch)) for batch in gate.batches]
    assert lengths == [[half, half], [half], [large], [1]]


def test_returning_clients_join_one_batch_instead_of_taking_turns(gate, monkeypatch):
    monkeypatch.setattr(batching, "WAIT_SHARE", 10_000)
    monkeypatch.setattr(batching, "LONGEST_WAIT", 60)
    batcher = Batcher(lambda texts: (gate(texts), time.sleep(0.01))[0], 100)

    async def client(pause, requests):
        if pause:
            await asyncio.to_thread(gate.entered.acquire)
            asyncio.get_running_loop().call_soon(gate.opened.set)
        for _ in range(requests):
            await batcher.tag(["等"])
            await asyncio.sleep(pause)

    outcomes(batcher, client(0, 4), client(0.02, 3))
    assert list(map(len, gate.batches)) == [1, 2, 2, 2]


def test_the_queue_counts_characters_and_empties(gate):
    batcher = Batcher(gate, 20)

    async def twice():
        return [await batcher.tag(["好" * 14]) for _ in range(2)]

    long, empty, short = outcomes(batcher, twice(), batcher.tag([""] * 3), batcher.tag(["好"]))
    assert isinstance(empty, QueueFullError)
    assert (long, short) == ([[[]], [[]]], [[]])


def test_a_failing_text_fails_alone_and_is_not_logged(gate, caplog):
    batcher = Batcher(gate, 100)
    before, bad, after = outcomes(batcher, *map(batcher.tag, [["好"], ["坏秘密"], ["好"]]))
    assert before == after == [[]]
    assert isinstance(bad, TaggingError)
    assert "RuntimeError" in caplog.text
    assert "秘密" not in caplog.text


def test_our_own_advice_is_logged(caplog):
    def predict(texts):
        raise UserError("try --precision float32")

    batcher = Batcher(predict, 100)
    outcomes(batcher, batcher.tag(["好"]))
    assert "try --precision float32" in caplog.text


def test_a_cancelled_request_leaves_the_worker_running(gate):
    batcher = Batcher(gate, 100)

    async def client():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(batcher.tag(["等"]), 0.01)
        gate.opened.set()
        return await batcher.tag(["好"])

    assert outcomes(batcher, client()) == [[[]]]
