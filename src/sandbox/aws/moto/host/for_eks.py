"""What the EKS stand-in asks of the other services, and leaves in them."""

import json
import random
from datetime import datetime, timezone
from typing import Any

from moto.ec2.models.instance_types import INSTANCE_TYPES

from . import interfaces
from .account import Account, Refusal, operation
from .ec2_catalog import find_template, zones_offering
from .ec2_requests import not_found
from .iam import as_list, role_named

# What nodes with no route out need in order to pull images and join.
PRIVATE_CLUSTER_ENDPOINTS = ("ec2", "ecr.api", "ecr.dkr", "s3")


def invalid(message: str) -> Refusal:
    return Refusal("InvalidParameterException", message)


def passed_on(resource_id: str) -> Refusal:
    """EKS wraps what EC2 told it."""
    cause = not_found(resource_id)
    return invalid(
        f"{cause.message} (Service: AmazonEC2; Status Code: 400; Error Code: {cause.code})"
    )


def default_route(account: Account, subnet: Any) -> Any:
    tables = [each for each in account.ec2.route_tables.values() if each.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in table._associations.values()]
    for table in own or [table for table in tables if table.main_association_id]:
        for route in table.routes:
            if route.destination_cidr_block == "0.0.0.0/0":
                return route
    return None


def is_public(account: Account, subnet: Any) -> bool:
    route = default_route(account, subnet)
    return bool(route and (route.gateway_id or "").startswith("igw-"))


def has_way_out(account: Account, subnet: Any) -> bool:
    route = default_route(account, subnet)
    if route and route.nat_gateway:
        gateway = route.nat_gateway
        if gateway.state in ("pending", "available"):
            return is_public(account, account.ec2.get_subnet(gateway.subnet_id))
    elif is_public(account, subnet):
        return subnet.map_public_ip_on_launch
    elif route:
        # A transit gateway or an appliance, beyond which the sandbox cannot see.
        return True
    endpoints = [each for each in account.ec2.vpc_end_points.values() if each.state != "deleted"]
    served = [each.service_name for each in endpoints if each.vpc_id == subnet.vpc_id]
    return all(
        any(name.endswith(f".{needed}") for name in served) for needed in PRIVATE_CLUSTER_ENDPOINTS
    )


@operation
def subnets(account: Account, ids: list[str]) -> list[dict[str, Any]]:
    known = {subnet.id: subnet for subnet in account.ec2.describe_subnets()}
    described = []
    for subnet_id in ids:
        if not subnet_id.startswith("subnet-"):
            raise invalid(f"The subnet ID '{subnet_id}' is malformed")
        if subnet_id not in known or account.is_lagging(subnet_id):
            raise passed_on(subnet_id)
        subnet = known[subnet_id]
        vpc = account.ec2.get_vpc(subnet.vpc_id)
        attributes = (vpc.enable_dns_support, vpc.enable_dns_hostnames)
        described.append(
            {
                "id": subnet.id,
                "vpc": vpc.id,
                "vpc_cidr": vpc.cidr_block,
                "vpc_has_dns": all(str(value).lower() == "true" for value in attributes),
                "zone": subnet.availability_zone,
                "zone_id": subnet.availability_zone_id,
                "free_addresses": subnet.available_ip_address_count,
                "has_way_out": has_way_out(account, subnet),
            }
        )
    return described


@operation
def zones(account: Account) -> dict[str, str]:
    return {zone.name: zone.zone_id for zone in account.ec2.describe_availability_zones()}


@operation
def check_security_groups(account: Account, ids: list[str], vpc: str) -> None:
    for group_id in ids:
        if group_id not in account.ec2.groups.get(vpc, {}) or account.is_lagging(group_id):
            raise invalid(f"The security group '{group_id}' does not exist in VPC '{vpc}'")


@operation
def role(account: Account, name: str) -> dict[str, Any] | None:
    found = role_named(account, name)
    if found is None or account.is_lagging(found.id):
        return None
    trusts: dict[str, list[str]] = {}
    for statement in as_list(json.loads(found.assume_role_policy_document)["Statement"]):
        if statement["Effect"] == "Allow" and isinstance(statement["Principal"], dict):
            for service in as_list(statement["Principal"].get("Service", [])):
                trusts.setdefault(service, []).extend(as_list(statement["Action"]))
    policies = [policy.name for policy in found.managed_policies.values()]
    return {"arn": found.arn, "id": found.id, "trusts": trusts, "policies": policies}


@operation
def has_user(account: Account, arn: str) -> bool:
    return any(user.arn == arn for user in account.iam.users.values())


@operation
def check_key(account: Account, arn: str) -> None:
    kms = account.regional("kms")
    arns = {key.arn: key for key in kms.keys.values()}
    arns |= {alias.alias_arn: key for key in kms.keys.values() for alias in key.aliases.values()}
    key = arns.get(arn)
    if key is None or key.key_state != "Enabled" or key.key_spec != "SYMMETRIC_DEFAULT":
        raise invalid(f"The KMS key {arn} is not an enabled symmetric key in {account.region}")


@operation
def instance_types(account: Account, names: list[str]) -> list[dict[str, Any]]:
    if unknown := [name for name in names if name not in INSTANCE_TYPES]:
        raise invalid(f"The following supplied instance types do not exist: [{', '.join(unknown)}]")
    return [
        {
            "name": name,
            "architectures": INSTANCE_TYPES[name]["ProcessorInfo"]["SupportedArchitectures"],
            "vcpus": INSTANCE_TYPES[name]["VCpuInfo"]["DefaultVCpus"],
            "memory_mib": INSTANCE_TYPES[name]["MemoryInfo"]["SizeInMiB"],
            "interfaces": INSTANCE_TYPES[name]["NetworkInfo"]["MaximumNetworkInterfaces"],
            "addresses": INSTANCE_TYPES[name]["NetworkInfo"]["Ipv4AddressesPerInterface"],
            "is_free_tier": INSTANCE_TYPES[name]["FreeTierEligible"],
            "zones": zones_offering(account, name),
        }
        for name in names
    ]


@operation
def launch_template(
    account: Account, id: str | None, name: str | None, version: str | None
) -> dict[str, Any]:
    template = find_template(account, id, name)
    if template is None or account.is_lagging(template.id):
        raise invalid(f"Launch template could not be found : {id or name} does not exist.")
    numbers = ["$Default", "$Latest", *(str(each.number) for each in template.versions)]
    if (version or "$Default") not in numbers:
        raise invalid(f"Launch template could not be found : version {version} does not exist.")
    chosen = template.get_version(version or "$Default")
    data = chosen.data
    forbidden = [
        field
        for field in ("IamInstanceProfile", "InstanceInitiatedShutdownBehavior")
        if data.get(field)
    ]
    if any(each.get("SubnetId") for each in data.get("NetworkInterfaces", [])):
        forbidden.append("SubnetId")
    return {
        "id": template.id,
        "name": template.name,
        "version": str(chosen.number),
        "instance_type": data.get("InstanceType"),
        "image_id": data.get("ImageId"),
        "forbidden_fields": forbidden,
    }


@operation
def ensure_log_group(account: Account, name: str) -> None:
    logs = account.regional("logs")
    if name not in logs.groups:
        logs.create_log_group(name, {})


@operation
def create_cluster_security_group(account: Account, cluster: str, vpc: str) -> str:
    name = f"eks-cluster-sg-{cluster}-{random.randrange(10**8, 10**9)}"
    description = "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, as well as any managed workloads."
    tags = {
        "Name": name,
        f"kubernetes.io/cluster/{cluster}": "owned",
        "aws:eks:cluster-name": cluster,
    }
    return account.ec2.create_security_group(name, description, vpc, tags).id


@operation
def delete_security_group_if_free(account: Account, id: str) -> None:
    if account.ec2.get_security_group_from_id(id) and not interfaces.is_group_in_use(account, id):
        account.ec2.delete_security_group(group_id=id)


@operation
def hold_interfaces(
    account: Account, holder: str, description: str, subnets: list[str], groups: list[str]
) -> None:
    """Replaces the interfaces of a cluster or node group; with no subnets, removes them."""
    interfaces.release(account, holder)
    for subnet in map(account.ec2.get_subnet, subnets):
        public = ":nodegroup/" in holder and subnet.map_public_ip_on_launch
        interfaces.hold(account, holder, subnet, description, groups, public)


@operation
def leak_interface(account: Account, cluster: str, subnet: str, group: str) -> None:
    """Leaves a detached interface, as the VPC CNI does when its node is stopped at a bad moment."""
    instance = f"i-{random.getrandbits(68):017x}"
    tags = {
        "cluster.k8s.amazonaws.com/name": cluster,
        "eks:eni:owner": "amazon-vpc-cni",
        "node.k8s.amazonaws.com/createdAt": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        "node.k8s.amazonaws.com/instance_id": instance,
    }
    account.ec2.create_network_interface(
        account.ec2.get_subnet(subnet), None, None, [group], f"aws-K8S-{instance}", tags
    )
