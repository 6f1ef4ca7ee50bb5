"""Asks the vendors' own CLIs, which share no code and no blind spot with keelup. Only reads."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

# Each command lists things, which the key beside it names. AWS goes on listing deleted gateways
# and instances for a while. Subnets, interfaces and load balancers cannot outlive their VPC.
LISTINGS = {
    "aws": {
        "ec2 describe-vpcs --query Vpcs": "VpcId",
        "ec2 describe-nat-gateways --query NatGateways[?State!=`deleted`]": "NatGatewayId",
        "ec2 describe-internet-gateways --query InternetGateways": "InternetGatewayId",
        "ec2 describe-addresses --query Addresses": "AllocationId",
        "ec2 describe-instances"
        " --query Reservations[].Instances[]|[?State.Name!=`terminated`]": "InstanceId",
        "ec2 describe-volumes --query Volumes": "VolumeId",
        "ec2 describe-launch-templates --query LaunchTemplates": "LaunchTemplateName",
        "elbv2 describe-load-balancers --query LoadBalancers": "LoadBalancerArn",
        "elbv2 describe-target-groups --query TargetGroups": "TargetGroupArn",
        "eks list-clusters --query clusters[].{name:@}": "name",
        "iam list-roles --query Roles": "Arn",
        "iam list-open-id-connect-providers --query OpenIDConnectProviderList": "Arn",
        "logs describe-log-groups --query logGroups": "logGroupName",
        "secretsmanager list-secrets --query SecretList": "Name",
        "route53 list-hosted-zones --query HostedZones": "Id",
    },
    "rosa": {"list clusters": "id", "list oidc-config": "id"},
    "az": {"group list": "id", "resource list": "id"},
}
TOOLS = {"eks": ["aws"], "rosa": ["aws", "rosa"], "aks": ["az"]}


class Unanswered(Exception):
    pass


@dataclass
class Search:
    tool: str
    found: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> bool | None:
        return False if self.found else None if self.gaps else True

    @property
    def note(self) -> str:
        found = [f"found {', '.join(self.found)}"] if self.found else []
        return "; ".join(found + [f"not searched: {gap}" for gap in self.gaps]) or "none"


@dataclass(frozen=True)
class Vendors:
    path: str
    target: str
    region: str
    account: str
    name: str

    def program(self, tool: str) -> str:
        if not self.path:
            raise Unanswered(f"{tool} is not used in the sandbox")
        program = shutil.which(tool, path=self.path)
        if program is None:
            raise Unanswered(f"{tool} is not installed")
        return program

    def ask(self, tool: str, command: str) -> Any:
        scope = {"aws": ["--region", self.region], "az": ["--subscription", self.account]}
        words = [*shlex.split(command), *scope.get(tool, []), "--output", "json"]
        label = f"{tool} {command.partition(' --')[0]}"
        try:
            done = subprocess.run(
                [self.program(tool), *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
                timeout=120,
                start_new_session=True,
            )
            if done.returncode != 0:
                raise Unanswered(f"{label}: {done.stderr.strip() or f'exit {done.returncode}'}")
            return json.loads(done.stdout)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise Unanswered(f"{label}: {error}") from error

    def aws_account(self) -> str:
        return str(self.ask("aws", "sts get-caller-identity")["Account"])

    def search(self, clues: list[str], abandoned: Callable[[], bool]) -> Iterator[Search]:
        """Finds whatever mentions a clue, so also what has lost keelup's tags."""
        for tool in TOOLS[self.target]:
            search = Search(tool)
            try:
                self.program(tool)
                if tool == "aws" and self.aws_account() != self.account:
                    raise Unanswered("aws is signed in to another account")
                for command, key in LISTINGS[tool].items():
                    if abandoned():
                        raise Unanswered("interrupted")
                    try:
                        things = self.ask(tool, command) or []
                        search.found += [it[key] for it in things if mentions(it, clues)]
                    except Unanswered as gap:
                        search.gaps.append(str(gap))
            except Unanswered as gap:
                search.gaps.append(str(gap))
            yield search

    def address_tags(self) -> str:
        try:
            addresses = self.ask("az", "network public-ip list")
        except Unanswered as gap:
            return f"not read: {gap}"
        return json.dumps(
            {it["name"]: it.get("tags") for it in addresses if mentions(it, [self.name])}
        )


def mentions(thing: object, clues: list[str]) -> bool:
    text = json.dumps(thing).lower()
    return any(clue.lower() in text for clue in clues)
