"""Lists what is alive in moto, in every account and region, beyond what an account starts with."""

from collections.abc import Callable, Iterator
from typing import Any

from moto.backends import get_backend
from moto.iam.models import AWSManagedPolicy

from . import interfaces
from .account import Account, operation
from .balancers import tags_of
from .iam import iam_tags

# Type, id, name and tags.
Item = tuple[str, str, str, dict[str, str]]


def ec2_items(ec2: Any) -> Iterator[Item]:
    groups = [group for in_vpc in ec2.groups.values() for group in in_vpc.values()]
    gateways = ec2.nat_gateways.values()
    resources = {
        "vpc": [vpc for vpc in ec2.vpcs.values() if str(vpc.is_default).lower() != "true"],
        "subnet": [subnet for subnet in ec2.describe_subnets() if not subnet.default_for_az],
        "internet-gateway": ec2.internet_gateways.values(),
        "elastic-ip": ec2.addresses,
        "natgateway": [each for each in gateways if each.state not in ("deleted", "failed")],
        "route-table": [each for each in ec2.route_tables.values() if not each.main_association_id],
        "security-group": [group for group in groups if group.name != "default"],
        # An interface that a service holds goes with its holder, which is listed instead.
        "network-interface": [each for each in ec2.enis.values() if not interfaces.holder_of(each)],
        "launch-template": ec2.launch_templates.values(),
        "vpc-endpoint": [each for each in ec2.vpc_end_points.values() if each.state != "deleted"],
        "vpc-flow-log": ec2.flow_logs.values(),
    }
    for kind, alive in resources.items():
        for resource in alive:
            tags = tags_of(resource)
            name = getattr(resource, "name", None) or tags.get("Name", "")
            yield f"ec2:{kind}", getattr(resource, "allocation_id", resource.id), name, tags


def iam_items(iam: Any) -> Iterator[Item]:
    for role in iam.roles.values():
        if not role.path.startswith("/aws-service-role/") and not hasattr(role, "is_default"):
            yield "iam:role", role.arn, role.name, iam_tags(role)
    for policy in iam.managed_policies.values():
        if not isinstance(policy, AWSManagedPolicy):
            yield "iam:policy", policy.arn, policy.name, iam_tags(policy)
    for provider in iam.open_id_providers.values():
        yield "iam:oidc-provider", provider.arn, provider.url, iam_tags(provider)


def route53_items(route53: Any) -> Iterator[Item]:
    for zone_id, zone in route53.zones.items():
        yield "route53:hostedzone", zone_id, zone.name, route53.list_tags_for_resource(zone_id)


def kms_items(kms: Any) -> Iterator[Item]:
    for key in kms.keys.values():
        if any(alias.startswith("alias/aws/") for alias in key.aliases):
            continue
        if key.key_state != "PendingDeletion":
            yield "kms:key", key.id, key.description, kms.tagger.get_tag_dict_for_resource(key.id)
        for name, alias in key.aliases.items():
            yield "kms:alias", alias.alias_arn, name, {}


def logs_items(logs: Any) -> Iterator[Item]:
    for name, group in logs.groups.items():
        arn = group.arn.removesuffix(":*")
        yield "logs:log-group", arn, name, logs.tagger.get_tag_dict_for_resource(arn)


def elbv2_items(elbv2: Any) -> Iterator[Item]:
    kinds = {"loadbalancer": elbv2.load_balancers, "targetgroup": elbv2.target_groups}
    for kind, resources in kinds.items():
        for arn, resource in resources.items():
            tags = elbv2.tagging_service.get_tag_dict_for_resource(arn)
            yield f"elasticloadbalancing:{kind}", arn, resource.name, tags


def elb_items(elb: Any) -> Iterator[Item]:
    for name, balancer in elb.load_balancers.items():
        yield "elasticloadbalancing:loadbalancer", name, name, balancer.tags


def s3_items(s3: Any) -> Iterator[Item]:
    for name, bucket in s3.buckets.items():
        yield "s3:bucket", bucket.arn, name, s3.tagger.get_tag_dict_for_resource(bucket.arn)


def secret_items(manager: Any) -> Iterator[Item]:
    """A secret that awaits deletion is listed, because it keeps its name from being used."""
    for secret in manager.secrets.values():
        tags = {tag["Key"]: tag["Value"] for tag in secret.tags or []}
        yield "secretsmanager:secret", secret.arn, secret.name, tags


LISTERS: dict[str, Callable[[Any], Iterator[Item]]] = {
    "ec2": ec2_items,
    "iam": iam_items,
    "route53": route53_items,
    "kms": kms_items,
    "logs": logs_items,
    "elbv2": elbv2_items,
    "elb": elb_items,
    "s3": s3_items,
    "secretsmanager": secret_items,
}


@operation
def inventory(_account: Account) -> list[dict[str, object]]:
    return [
        # moto keeps an empty value of some services' tags as None.
        {"type": kind, "id": id, "name": name, "tags": {k: v or "" for k, v in tags.items()}}
        for service, list_items in LISTERS.items()
        for regions in get_backend(service).values()
        for backend in regions.values()
        for kind, id, name, tags in list_items(backend)
    ]
