"""Compares a run's events with the least time that the sandbox's waits allow."""

import json
from dataclasses import dataclass

# The sandbox's waits at a pace of 1, as in src/sandbox, by a step's address or else its kind.
# One that is missing here counts as instant, which can only make keelup look slower.
WAITS_S: dict[str, dict[str, int]] = {
    "eks": {
        "NAT gateway": 100,
        "EKS cluster": 570,
        "EKS add-on": 45,
        "node group": 120,
        "identity provider": 570,
        "cluster.protection": 60,
        "ingress.service": 150,
    },
    "rosa": {
        "NAT gateway": 100,
        "ROSA cluster": 600,
        "node pool": 240,
        "ingress.service": 150,
    },
    "aks": {
        "virtual network": 10,
        "subnet": 5,
        "public IP address": 10,
        "NAT gateway": 10,
        "network security group": 10,
        "Log Analytics workspace": 30,
        "AKS cluster": 360,
        "node pool": 180,
        "nodes.system": 0,  # AKS makes this pool along with the cluster.
        "PostgreSQL server": 300,
    },
}


@dataclass(frozen=True)
class Step:
    address: str
    needs: list[int]
    needs_started: list[int]
    wait_s: float
    took_s: float

    @property
    def excess_s(self) -> float:
        """The step's own calls, and the delay in noticing that its resource is ready."""
        return self.took_s - self.wait_s


def read(json_lines: str, pace: float) -> list[Step]:
    events = [json.loads(line) for line in json_lines.splitlines()]
    run = next(event for event in events if event["event"] == "run_started")
    waits = WAITS_S[run["target"].lower()]
    times = {
        (it["step"], it["state"]): it["elapsed_ms"] / 1000 for it in events if it["event"] == "step"
    }
    return [
        Step(
            address=step["address"],
            needs=step["needs"],
            needs_started=step["needs_started"],
            wait_s=waits.get(step["address"], waits.get(step["kind"], 0)) * pace,
            took_s=times[index, "done"] - times[index, "started"],
        )
        for index, step in enumerate(run["steps"])
    ]


def critical_path_s(steps: list[Step]) -> float:
    """The run's length if calls took no time, and every wait's end were noticed at once."""
    starts: list[float] = []
    ends: list[float] = []
    for step in steps:
        inputs = [ends[it] for it in step.needs] + [starts[it] for it in step.needs_started]
        starts.append(max(inputs, default=0))
        ends.append(starts[-1] + step.wait_s)
    return max(ends)
