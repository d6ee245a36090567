"""Random topologies under random faults. Whatever happens, the books must balance."""

import random
from collections import Counter

import pytest
from helpers import read_lines, run_cell
from swarm import STORES, draw

import logwitness
from logwitness.auditor.fields.manifest import read_manifest
from logwitness.base.jsonlines import Damage
from logwitness.base.record import encode_records
from logwitness.stores.backends.scan import scan_records
from logwitness.stores.faults import FAULT_KINDS


def contents(cell):
    backends = read_manifest(cell).backends(cell)
    return [record for name in backends for batch in scan_records(backends[name], name, Damage()) for record in batch]


@pytest.mark.parametrize("seed", range(150))
def test_the_books_balance(tmp_path, seed):
    topology, keys = draw(seed)
    cell = run_cell(tmp_path / "faulty", topology, **keys)
    intact = run_cell(tmp_path / "intact", **keys | {"record_loss": 0})
    said = {record.id: (record.episode, record.role, record.name, record.ok) for record in contents(intact)}
    records, score = contents(cell), read_lines(cell / "truth/score.json")[0]
    stored, lost = (
        {record.id for record in records},
        Counter(row["id"] for row in read_lines(cell / "truth/ledger.jsonl")),
    )

    assert all(said[record.id] == (record.episode, record.role, record.name, record.ok) for record in records)
    assert not stored & set(lost)
    assert len(stored) + lost.total() == score["written"]
    assert score["unfinished"] or stored | set(lost) == set(said)

    before = list(logwitness.audit_cell(cell).rows())
    rng = random.Random(seed)
    jumbled = rng.sample(records * 2, 2 * len(records))
    for index, store in enumerate(STORES):
        (cell / f"stores/{store}.jsonl").write_bytes(encode_records(jumbled[index::3]))
    assert list(logwitness.audit_cell(cell).rows()) == before


@pytest.mark.slow
def test_the_swarm_reaches_every_cause():
    causes = set()
    for topology, keys in map(draw, range(150)):
        causes |= {loss.cause for loss in logwitness.run({"topologies": {"t": topology}, **keys}).outcome().losses}
    harmless = {"slow", "lost_ack"}
    assert causes == set(FAULT_KINDS) - harmless | {"record_loss", "queue_full", "gave_up", "expired", "undelivered"}
