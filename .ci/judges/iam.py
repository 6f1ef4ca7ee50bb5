"""An outside IAM simulator evaluates the printed policy against every AWS call of the tests' runs.

Usage: python3 .ci/judges/iam.py FOLDER

The lifecycle and read-only tests fill FOLDER when KEELUP_TEST_REQUESTS names it. This needs Node.js and npm.
"""

import hashlib
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from support import Failure, installed, run

SOURCE = Path(__file__).with_suffix("")
PHASES = {"create", "change", "destroy", "read"}

Run = dict[str, Any]


def install(folder: Path) -> None:
    folder.mkdir()
    shutil.copy(SOURCE / "package.json", folder)
    run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", timeout=600)


def refusals(runs: list[Run]) -> list[str]:
    pins = hashlib.sha256((SOURCE / "package.json").read_bytes()).hexdigest()[:8]
    program = shutil.copy(SOURCE / "evaluate.mjs", installed(f"iam-simulate-{pins}", install))
    each_run = json.loads(run("node", program, stdin=json.dumps(runs), timeout=600).stdout)
    return sorted({refusal for refused in each_run for refusal in refused})


def phase(command: str) -> str:
    if command == "plan":
        return "read"
    return "destroy" if "destroy" in command else "change" if "--prune" in command else "create"


def with_mistake(right: Run) -> Run:
    """The same run, under a policy that is for someone else's roles."""
    policies = json.dumps(right["policies"]).replace(":role/", ":role/other/")
    requests = [request for request in right["requests"] if request[0] == "iam:CreateRole"]
    return {"policies": json.loads(policies), "requests": requests}


def forbidden_to_readers(runs: list[Run]) -> list[list[str]]:
    """The requests that change something, or that read a secret."""
    harmless = re.compile(r".+:(Describe|Get(?!SecretValue)|List|Simulate)")
    requests = {tuple(request) for each in runs for request in each["requests"]}
    one_each = {action: arn for action, arn in sorted(requests) if not harmless.match(action)}
    return [[action, arn] for action, arn in one_each.items()]


def allowed_among(reading: Run, requests: list[list[str]]) -> list[str]:
    refused = refusals([{"policies": reading["policies"], "requests": requests}])
    return sorted({action for action, _ in requests} - {it.split()[0] for it in refused})


def judge_autoscaler(policy: dict[str, Any]) -> None:
    """`policy` is that of the cluster `works`, in us-east-1."""

    def resizing(cluster: str, region: str) -> list[list[Any]]:
        group = f"{region}:123456789012:autoScalingGroup:1:autoScalingGroupName/eks-general"
        tags = {f"aws:ResourceTag/k8s.io/cluster-autoscaler/{cluster}": "owned"}
        actions = ["SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup"]
        return [[f"autoscaling:{it}", f"arn:aws:autoscaling:{group}", tags] for it in actions]

    if refused := refusals([{"policies": [policy], "requests": resizing("works", "us-east-1")}]):
        raise Failure("the autoscaler may not resize its own groups:\n" + "\n".join(refused))
    others = resizing("other", "us-east-1") + resizing("works", "eu-west-1")
    refused = refusals([{"policies": [policy], "requests": others}])
    if sum(it.endswith("Denied") for it in refused) != len(others):
        raise Failure("the autoscaler may resize another cluster's groups")


def judge(folder: Path) -> str:
    runs: list[Run] = [json.loads(file.read_text()) for file in folder.glob("*.json")]
    for target in ["eks", "rosa"]:
        of_target = [each for each in runs if each["target"] == target]
        if missing := PHASES - {phase(each["command"]) for each in of_target}:
            raise Failure(f"the tests left no run on {target} for: {', '.join(sorted(missing))}")
        creation = next(each for each in of_target if phase(each["command"]) == "create")
        if not refusals([with_mistake(creation)]):
            raise Failure(f"on {target}, a policy for other roles was not rejected")
        reading = next(each for each in of_target if phase(each["command"]) == "read")
        if allowed := allowed_among(reading, forbidden_to_readers(of_target)):
            raise Failure(f"on {target}, the read-only policy allows:\n" + "\n".join(allowed))
    judge_autoscaler(json.loads((folder / "autoscaler.policy").read_text()))
    if refused := refusals(runs):
        raise Failure("the printed policy does not allow:\n" + "\n".join(refused))
    requests = {tuple(request) for each in runs for request in each["requests"]}
    return (
        f"IAM: {len(requests)} requests are allowed, a policy for other roles is rejected, "
        "and the autoscaler can resize only its own groups."
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(judge(Path(sys.argv[1])))
    except Failure as failure:
        sys.exit(f"iam.py: {failure}")
