"""Counts the calls that keelup makes, in its sandbox.

keelup sandbox -- python3 benches/calls.py crowd | plan [PLUGINS] | ocm | zones
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from bisect import bisect_left
from collections import Counter
from pathlib import Path

import timeline
from measure import Sandbox, measure
from speed import CORE, HERE, source

# Run by the sandbox's interpreter, which has boto3. A third of the roles look like ROSA's.
SEED = """
import json, sys
import boto3

roles, keys, providers, zones = map(int, sys.argv[1:])
iam, kms, route53 = map(boto3.client, ("iam", "kms", "route53"))
trust = json.dumps({"Version": "2012-10-17", "Statement": [
    {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]})
endings = ["HCP-ROSA-Installer-Role", "openshift-ingress-operator-cloud-credentials",
    "app", "build", "deploy", "reader"]
for n in range(roles):
    iam.create_role(RoleName=f"x{n}-{endings[n % len(endings)]}", AssumeRolePolicyDocument=trust)
for n in range(keys):
    kms.create_key()
for n in range(providers):
    iam.create_open_id_connect_provider(Url=f"https://oidc.example.com/{n}", ThumbprintList=["a" * 40])
for n in range(zones):
    route53.create_hosted_zone(Name=f"x{n}.example.org", CallerReference=f"x{n}")
"""


def keelup(command: str, answers: list[str]) -> Counter[str]:
    return measure(["keelup", *command.split(), *answers]).calls


def table(title: str, columns: dict[str, Counter[str]], actions: list[str]) -> None:
    width = max(map(len, [title, "all calls", *actions]))
    print(f"{title:<{width}}", *(f"{name:>10}" for name in columns))
    for action in actions:
        print(f"{action:<{width}}", *(f"{calls[action]:10}" for calls in columns.values()))
    print(f"{'all calls':<{width}}", *(f"{calls.total():10}" for calls in columns.values()))


def times_ms(service: str) -> list[int]:
    """Of the last measured command's calls."""
    return sorted(it["at_ms"] for it in Sandbox.ask("GET", "/calls") if it["service"] == service)


def busiest(times: list[int], window_ms: int) -> int:
    """The most calls in a window of this length, wherever it starts."""
    return max(bisect_left(times, at + window_ms) - index for index, at in enumerate(times))


def crowd(roles: int, keys: int, providers: int, zones: int) -> None:
    # Both clusters share the account, so that it is seeded only once. Each is first measured
    # alone, as the other would be a neighbour too.
    answers = {it: [*source(it), f"--set=name=bench-{it}"] for it in ("eks", "rosa")}
    empty = {}
    for target, words in answers.items():
        words.append(f"--set=dns.zones.main.domain={target}.example.com")
        Sandbox.reset()
        keelup("apply --yes", words)
        empty[target] = keelup("plan --check", words)
    keelup("apply --yes", answers["eks"])
    Sandbox.configure(quotas={"L-FE177D64": roles + 1000})  # IAM roles in an account.
    counts = map(str, (roles, keys, providers, zones))
    subprocess.run([os.environ["KEELUP_SANDBOX_PYTHON"], "-c", SEED, *counts], check=True)
    print(f"beside {roles} roles, {keys} keys, {providers} OIDC providers and {zones} zones")
    for target, words in answers.items():
        crowded = keelup("plan --check", words)
        grown = [action for action, _ in (crowded - empty[target]).most_common()]
        table(f"{target} plan", {"empty": empty[target], "crowded": crowded}, grown)


def terraform_plan(plugins: Path) -> Counter[str]:
    os.environ["CHECKPOINT_DISABLE"] = "1"  # Terraform would otherwise look for a newer version.
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "terraform" / "main.tf", folder)
        terraform = ["terraform", f"-chdir={folder}"]
        measure([*terraform, "init", f"-plugin-dir={plugins.resolve()}"])
        measure([*terraform, "apply", "-auto-approve"])
        return measure([*terraform, "plan", "-detailed-exitcode"]).calls


def plan(plugins: Path | None) -> None:
    keelup("apply --yes", CORE)
    columns = {"keelup": keelup("plan --check", CORE)}
    if plugins:
        Sandbox.reset()
        columns["Terraform"] = terraform_plan(plugins)
    table("no-change plan", columns, sorted(set().union(*columns.values())))


def ocm(pace: float) -> None:
    answers = ["--preset=rosa-private", "--set=name=bench", "--set=target.rosa.region=us-east-1"]
    # The stand-ins load at their first call, which a cloud does not.
    keelup("plan", answers)
    Sandbox.configure(pace=pace, latency_ms=50, route_to_private_clusters=True)
    usage = measure(["keelup", "apply", "--yes", "--output=json", *answers])
    times = times_ms("ocm")
    least = timeline.critical_path_s(timeline.read(usage.output, pace))
    print(f"OCM requests           {len(times):8}")
    print(f"  in the busiest minute{busiest(times, 60_000):8}")
    print(f"  a minute, on average {len(times) / usage.wall_s * 60:8.1f}")
    print(f"whole run              {usage.wall_s:8.1f} s")
    print(f"critical path          {least:8.1f} s")
    print(f"run over critical path {usage.wall_s / least:8.3f}")


def destroy_zones(count: int) -> None:
    zones = ", ".join(f"z{n}: {{domain: z{n}.example.com, create: true}}" for n in range(count))
    answers = [
        "--preset=eks-dev",
        "--set=name=bench",
        "--set=target.eks.region=us-east-1",
        f"--set=dns.zones={{{zones}}}",
    ]
    keelup("apply --yes", answers)
    usage = measure(["keelup", "destroy", "--yes", "--delete-data", *answers])
    calls = Counter(
        it["action"] for it in Sandbox.ask("GET", "/calls") if it["service"] == "route53"
    )
    table(f"destroy with {count} zones", {"Route 53": calls}, [it for it, _ in calls.most_common()])
    print(
        f"most in one second {busiest(times_ms('route53'), 1000)}, in {usage.wall_s:.1f} s in all"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("crowd", help="a no-change plan beside other people's things")
    for thing, count in {"roles": 3000, "keys": 1000, "providers": 90, "zones": 500}.items():
        command.add_argument(f"--{thing}", type=int, default=count, help=f"default: {count}")
    command.set_defaults(bench=crowd)
    command = commands.add_parser("plan", help="a no-change plan by action, beside Terraform's")
    command.add_argument("plugins", type=Path, nargs="?", help="a mirror that has hashicorp/aws")
    command.set_defaults(bench=plan)
    command = commands.add_parser("ocm", help="the rate of OCM requests during an apply")
    command.add_argument("--pace", type=float, default=0.5, help="the share of the real waits")
    command.set_defaults(bench=ocm)
    command = commands.add_parser("zones", help="Route 53 calls during a destroy")
    command.add_argument("--count", type=int, default=50)
    command.set_defaults(bench=destroy_zones)
    arguments = vars(parser.parse_args())
    if "KEELUP_SANDBOX_URL" not in os.environ:
        parser.error("this makes clusters, so it runs only inside `keelup sandbox --`")
    if arguments.get("pace", 1) <= 0:
        parser.error("without waits there is no critical path; give a --pace above 0")
    arguments.pop("bench")(**arguments)


if __name__ == "__main__":
    main()
