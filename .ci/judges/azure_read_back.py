"""Microsoft's `az` reads back what keelup made in the sandbox, and it must match the answers."""

import hashlib
import json
import os
import socket
import sys
from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from pathlib import Path
from typing import Any, NamedTuple

from support import Failure, installed, main, run, set_sandbox

HERE = Path(__file__).resolve().parent
PINS = HERE / "azure_cli.txt"
ANSWERS = HERE / "azure_answers.json"
VERSION = dict(line.split("==") for line in PINS.read_text().split() if "==" in line)["azure-cli"]


def install(_keelup: Path) -> Path:
    def fetch(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        # Few of its thousands of modules are used, and Python compiles those when they are.
        pip = ("-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "-r", PINS)
        run(folder / "bin/python", *pip, timeout=1800)

    digest = hashlib.sha256(PINS.read_bytes() + sys.version.encode()).hexdigest()[:8]
    return installed(f"azure-cli-{VERSION}-{digest}", fetch) / "bin/python"


class Az:
    """The Azure CLI, signed in to the sandbox."""

    def __init__(self, python: Path, closed_port: int) -> None:
        self.python = python
        self.env = {
            "AZURE_CORE_COLLECT_TELEMETRY": "false",
            "AZURE_CORE_INSTANCE_DISCOVERY": "false",
            "AZURE_CORE_SURVEY_MESSAGE": "false",
            "AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no",
            # Should it still call anything but the sandbox, the call ends on this machine.
            "http_proxy": f"http://127.0.0.1:{closed_port}",
            "https_proxy": f"http://127.0.0.1:{closed_port}",
            "no_proxy": "127.0.0.1",
        }
        env = os.environ
        # az fails on this URL's single cloud, as it wants a list. Registering finds the same hosts.
        env.pop("ARM_CLOUD_METADATA_URL", None)
        # The update check has no switch, but is left out once this file names the version.
        checked = {"versions": {"core": {"local": VERSION}}}
        Path(env["AZURE_CONFIG_DIR"], "versionCheck.json").write_text(json.dumps(checked))

        self(f"cloud register --name sandbox --endpoint-resource-manager {env['ARM_ENDPOINT']}")
        self.env["AZURE_CLOUD_NAME"] = "sandbox"
        self(
            f"login --service-principal --tenant {env['AZURE_TENANT_ID']} "
            f"--username {env['AZURE_CLIENT_ID']} --password {env['AZURE_CLIENT_SECRET']}"
        )

    def __call__(self, words: str) -> Any:
        args = ["-I", "-m", "azure.cli", *words.split(), "--output=json"]
        return json.loads(run(self.python, *args, env=self.env).stdout or "null")

    def resource(self, group: str, kind: str, name: str, api_version: str) -> Any:
        """For kinds whose own commands ask for an api-version that the sandbox does not serve."""
        where = f"--resource-group {group} --resource-type {kind} --name {name}"
        return self(f"resource show {where} --api-version {api_version}")


class Fact(NamedTuple):
    what: str
    found: Any
    wanted: Any


def at(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def facts(label: str, document: Any, wanted: dict[str, Any]) -> Iterator[Fact]:
    return (Fact(f"{label} {path}", at(document, path), value) for path, value in wanted.items())


def tags(answers: Any) -> dict[str, str]:
    return {f"tags.{key}": value for key, value in answers["tags"].items()}


def admits(what: str, found: list[str], allowed: list[str], egress: str) -> Fact:
    """A list of allowed ranges has those of the answers, and the address of the nodes."""
    ranges = [sorted(str(ip_network(it)) for it in each) for each in (found, [*allowed, egress])]
    return Fact(what, *ranges)


def cluster_facts(answers: Any, cluster: Any, egress: str) -> Iterator[Fact]:
    aks = answers["target"]["aks"]
    network = aks["network"]
    wanted = {
        "provisioningState": "Succeeded",
        "location": aks["location"],
        "kubernetesVersion": aks["version"],
        "sku.tier": aks["tier"].title(),
        "networkProfile.networkPluginMode": network["plugin"],
        "networkProfile.networkPolicy": network["policy"],
        "networkProfile.podCidr": network["pod_cidr"],
        "networkProfile.serviceCidr": network["service_cidr"],
        "networkProfile.dnsServiceIp": network["dns_service_ip"],
        "networkProfile.outboundType": "userAssignedNATGateway",
        "autoUpgradeProfile.upgradeChannel": "patch",
        "apiServerAccessProfile.disableRunCommand": True,
    }
    yield from facts("cluster", cluster, wanted | tags(answers))
    ranges = at(cluster, "apiServerAccessProfile.authorizedIpRanges") or []
    yield admits("cluster authorizedIpRanges", ranges, aks["endpoint"]["allowed_cidrs"], egress)

    found = {pool["name"]: pool for pool in cluster["agentPoolProfiles"]}
    pools = {aks["system_pool"]["name"]: aks["system_pool"], **aks["node_pools"]}
    yield Fact("pools", sorted(found), sorted(pools))
    for name, pool in pools.items():
        wanted = {
            "provisioningState": "Succeeded",
            "mode": "User" if name in aks["node_pools"] else "System",
            "vmSize": pool["vm_size"],
            "enableAutoScaling": True,
            "count": pool["min"],
            "minCount": pool["min"],
            "maxCount": pool["max"],
            "availabilityZones": pool["zones"],
            "osDiskSizeGb": pool["disk_gib"],
            "maxPods": pool["max_pods"],
        }
        if "taints" in pool:
            wanted |= {"nodeLabels": pool["labels"], "nodeTaints": pool["taints"]}
        yield from facts(f"pool {name}", found.get(name), wanted | tags(answers))


def network_facts(answers: Any, cluster: Any, vnet: Any) -> Iterator[Fact]:
    network = answers["target"]["aks"]["network"]
    wanted = {
        "addressSpace.addressPrefixes": [network["cidr"]],
        "dhcpOptions.dnsServers": network["dns_servers"],
    }
    yield from facts("network", vnet, wanted | tags(answers))

    # The answers do not name the nodes' subnet. It is the one that the pools are in.
    subnets = {subnet["id"].lower(): subnet for subnet in vnet["subnets"]}
    nodes = network["subnets"]["nodes"]
    for pool in cluster["agentPoolProfiles"]:
        subnet = subnets.get(str(pool.get("vnetSubnetId")).lower(), {})
        label = f"subnet of {pool['name']}"
        services = [it["service"] for it in subnet.get("serviceEndpoints", [])]
        yield from facts(label, subnet, {"addressPrefix": nodes["cidr"]})
        yield Fact(f"{label} serviceEndpoints", services, nodes["service_endpoints"])
        yield Fact(f"{label} has a natGateway", "natGateway" in subnet, True)


def registry_facts(answers: Any, az: Az, group: str, egress: str) -> Iterator[Fact]:
    registry = answers["target"]["aks"]["registry"]
    kind = "Microsoft.ContainerRegistry/registries"
    found = az.resource(group, kind, registry["name"], "2025-11-01")
    wanted = {
        "sku.name": registry["sku"],
        "properties.adminUserEnabled": registry["admin_user"],
        "properties.networkRuleSet.defaultAction": "Deny",
    }
    yield from facts("registry", found, wanted | tags(answers))
    ranges = [it["value"] for it in at(found, "properties.networkRuleSet.ipRules") or []]
    yield admits("registry ipRules", ranges, registry["allowed_cidrs"], egress)


def postgres_facts(answers: Any, az: Az, group: str) -> Iterator[Fact]:
    server = answers["target"]["aks"]["postgres"]["main"]
    kind = "Microsoft.DBforPostgreSQL/flexibleServers"
    tier, size = server["sku"].split("_", 1)
    wanted = {
        "sku.name": size,
        "sku.tier": {"B": "Burstable", "GP": "GeneralPurpose", "MO": "MemoryOptimized"}[tier],
        "properties.version": str(server["version"]),
        "properties.administratorLogin": server["login"],
        "properties.storage.storageSizeGB": server["storage_gib"],
        "properties.highAvailability.mode": server["high_availability"].title().replace("-", ""),
        "properties.backup.backupRetentionDays": server["backup_days"],
        "properties.backup.geoRedundantBackup": (
            "Enabled" if server["geo_redundant_backup"] else "Disabled"
        ),
    }
    found = az.resource(group, kind, server["name"], "2025-08-01")
    return facts("PostgreSQL", found, wanted | tags(answers))


def zone_facts(answers: Any, az: Az, group: str) -> Iterator[Fact]:
    domain = answers["dns"]["zones"]["main"]["domain"]
    found = az.resource(group, "Microsoft.Network/dnsZones", domain, "2018-05-01")
    return facts("zone", found, {"name": domain, "properties.zoneType": "Public"} | tags(answers))


def differences(all_facts: Iterable[Fact]) -> dict[str, str]:
    return {
        what: f"{what}: az reports {found!r}, and the answers say {wanted!r}"
        for what, found, wanted in all_facts
        if found != wanted
    }


def only(kind: str, listed: list[Any]) -> Any:
    if len(listed) != 1:
        raise Failure(f"az lists {len(listed)} {kind}, and the answers have one")
    return listed[0]


def egress_address(az: Az, group: str) -> str:
    gateway = only("NAT gateways", az(f"network nat gateway list --resource-group {group}"))
    attached = only("addresses of the gateway", gateway["publicIpAddresses"])
    return str(az(f"network public-ip show --ids {attached['id']}")["ipAddress"])


def compare(az: Az) -> str:
    answers = json.loads(ANSWERS.read_text())
    apply = ("keelup", "apply", "--yes", "--answers", ANSWERS)
    run(*apply)
    cluster = only("clusters", az("aks list"))
    group = cluster["resourceGroup"]
    vnet = only("networks", az(f"network vnet list --resource-group {group}"))
    egress = egress_address(az, group)
    all_facts = [
        *cluster_facts(answers, cluster, egress),
        *network_facts(answers, cluster, vnet),
        *registry_facts(answers, az, group, egress),
        *postgres_facts(answers, az, group),
        *zone_facts(answers, az, group),
    ]
    if wrong := differences(all_facts):
        raise Failure("\n".join(["what az reads is not what was asked for", *wrong.values()]))

    # The mistake: the cloud gets a value that the answers do not have.
    larger = answers["target"]["aks"]["node_pools"]["work"]["max"] + 1
    run(*apply, "--set", f"target.aks.node_pools.work.max={larger}")
    wrong = differences(cluster_facts(answers, only("clusters", az("aks list")), egress))
    if list(wrong) != ["pool work maxCount"]:
        raise Failure(f"a changed maximum should be the one difference, but these are: {wrong}")
    return (
        f"az {VERSION} read back {len(all_facts)} values of a cluster, its pools, network, "
        "registry, PostgreSQL server and DNS zone\n"
        f"a changed pool was rejected: {wrong['pool work maxCount']}"
    )


def judge(python: Path, _folder: Path) -> str:
    # Nothing here is in the cluster, so its servers need not start.
    set_sandbox(api_servers_down=True)
    # Bound and not listening, it refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        return compare(Az(python, closed.getsockname()[1]))


if __name__ == "__main__":
    main(install, judge)
