"""The services that take VPC endpoints. moto would import a dozen backends to list them."""

import hashlib
from fnmatch import fnmatchcase
from typing import Any

from moto.ec2.exceptions import InvalidFilter, InvalidServiceName
from moto.ec2.models.vpcs import AWS_ENDPOINT_SERVICES, VPCBackend

GATEWAYS = ("dynamodb", "s3")
# In China the interface endpoints of these have a prefix, and those of the rest do not.
PREFIXED_IN_CHINA = {
    *("autoscaling", "ebs", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth"),
    *("elasticfilesystem", "monitoring", "s3", "sts"),
}


def on_offer(region: str) -> list[tuple[str, str]]:
    """Pairs of a service's name and an endpoint type. A service with two types has two pairs."""
    offers = {(f"com.amazonaws.{region}.{name}", "Gateway") for name in GATEWAYS}
    for name in AWS_ENDPOINT_SERVICES:
        prefix = "cn." if region.startswith("cn-") and name in PREFIXED_IN_CHINA else ""
        offers.add((f"{prefix}com.amazonaws.{region}.{name}", "Interface"))
    return sorted(offers)


def fits(name: str, kind: str, wanted: dict[str, Any]) -> bool:
    value = {"service-name": name, "service-type": kind, "owner": "amazon"}.get(wanted["Name"])
    if value is None:
        raise InvalidFilter(wanted["Name"])
    return any(fnmatchcase(value, pattern) for pattern in wanted.get("Values", []))


def describe(
    ec2: Any, service_names: list[str], filters: list[dict[str, Any]], region: str, **_paging: Any
) -> dict[str, Any]:
    offers = on_offer(region)
    if unknown := set(service_names) - {name for name, _ in offers}:
        raise InvalidServiceName(min(unknown))
    zones = [zone.name for zone in ec2.describe_availability_zones()]
    details = [
        {
            "ServiceName": name,
            "ServiceId": f"vpce-svc-{hashlib.sha256((name + kind).encode()).hexdigest():.17}",
            "ServiceType": [{"ServiceType": kind}],
            "AvailabilityZones": zones,
            "Owner": "amazon",
            "AcceptanceRequired": False,
        }
        for name, kind in offers
        if (not service_names or name in service_names)
        and all(fits(name, kind, wanted) for wanted in filters)
    ]
    names = [each["ServiceName"] for each in details]
    return {"serviceNames": names, "servicesDetails": details, "nextToken": None}


VPCBackend.describe_vpc_endpoint_services = describe
