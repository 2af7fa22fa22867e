"""Time the default model end to end beside its peers, then its cold start and its memory.

Usage: python bench/speed/run.py THREATLINKER MIRROR
"""

import collections
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

RECORDS = 100_000
# How many records each peer links.
PEERS = {"sklearn": RECORDS, "fasttext": RECORDS, "minilm": 500}
ROUNDS = 7


def write_lines(path: Path, records: Iterable[object]) -> None:
    with path.open("w") as out:
        out.writelines(json.dumps(record) + "\n" for record in records)


def prepare(binary: str, mirror: Path, work: Path) -> None:
    """Write real descriptions to link, and the CNAs' labels for the peer to learn from."""
    feeds = [*sorted((mirror / "cvelist").glob("*.zst")), *sorted((mirror / "nvd").iterdir())]
    subprocess.run([binary, "link", "--method", "chain", "-o", work / "cves.jsonl", *feeds], check=False)
    cves, labelled = [], []
    with (work / "cves.jsonl").open() as lines:
        for result in map(json.loads, lines):
            cves.append({"id": result["id"], "description": result["description"]})
            if known := [link["id"] for link in result["capec"] if link["source"] == "record"]:
                labelled.append({"description": result["description"], "labels": {"capec": known}})
    random.Random(1).shuffle(cves)
    write_lines(work / "labelled.jsonl", labelled)
    write_lines(work / "all.jsonl", cves)
    for records in set(PEERS.values()):
        write_lines(work / f"{records}.jsonl", cves[:records])
    many = itertools.islice(itertools.cycle(cves), 1_000_000)
    write_lines(work / "million.jsonl", ({**cve, "id": f"V-{i}"} for i, cve in enumerate(many)))


def timed(command: list[str | Path], output: Path) -> float:
    with output.open("w") as out:
        start = time.perf_counter()
        subprocess.run(command, stdout=out, check=True)
        return time.perf_counter() - start


def peak_megabytes(command: list[str | Path], work: Path) -> float:
    # A child of this process would report this one's memory as its own peak.
    timed(["/usr/bin/time", "-f", "%M", "-o", work / "peak", *command], Path(os.devnull))
    return int((work / "peak").read_text()) / 1024


def main(binary: str, mirror: Path, work: Path) -> None:
    os.environ["THREATLINKER_HOME"] = str(work / "home")
    prepare(binary, mirror, work)
    link: list[str | Path] = [binary, "link", "--top", "5", "--format", "jsonl"]
    peers: dict[str, list[str | Path]] = {}
    for name, records in PEERS.items():
        script = [sys.executable, str(Path(__file__).with_name(f"{name}_peer.py"))]
        subprocess.run([*script, "train", work / "labelled.jsonl", work / name], check=True)
        peers[name] = [*script, "link", work / name, work / f"{records}.jsonl", work / "peer.jsonl"]

    rates: dict[str, list[float]] = collections.defaultdict(list)
    for _ in range(ROUNDS):
        rates["threatlinker"].append(RECORDS / timed([*link, work / f"{RECORDS}.jsonl"], work / "ours.jsonl"))
        for name, command in peers.items():
            rates[f"{name}, whole process"].append(PEERS[name] / timed(command, work / "seconds"))
            rates[f"{name}, after loading"].append(PEERS[name] / float((work / "seconds").read_text()))
    for name, rounds in rates.items():
        rate = statistics.median(rounds)
        print(f"{name}: {rate:,.0f} descriptions a second; ratio {statistics.median(rates['threatlinker']) / rate:.2f}")

    print(f"all the mirror's CVEs: {timed([*link, work / 'all.jsonl'], work / 'ours.jsonl'):.1f} s")
    starts = [timed([*link, "--text", "SQL injection in the login form"], work / "one.jsonl") for _ in range(21)]
    print(f"cold start: {statistics.median(starts) * 1000:.0f} ms")
    print(f"a million records: {peak_megabytes([*link, work / 'million.jsonl'], work):.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))
