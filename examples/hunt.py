"""Counts the alerts in many captures, on a Dask cluster: hunt.py RULES CAPTURE...

The cluster is local unless DASK_SCHEDULER_ADDRESS names one, whose workers must see the captures.
"""

import sys
from collections import Counter

import minke
from dask.distributed import Client


def hunt(capture: str, rules: minke.Rules) -> Counter[str]:
    return Counter(record["alert"]["signature"] for record in minke.inspect(capture, rules, only_alerts=True))


if __name__ == "__main__":
    with Client() as client:
        # Each worker compiles the rules once.
        rules = client.scatter(minke.Rules(sys.argv[1]), broadcast=True, hash=False)
        counts = client.gather(client.map(hunt, sys.argv[2:], rules=rules, pure=False))
    for signature, count in sum(counts, Counter[str]()).most_common():
        print(f"{count:6} {signature}")
