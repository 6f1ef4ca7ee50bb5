"""What a ROSA cluster keeps in its customer's VPC, and what its uninstall leaves there."""

import time
from typing import Any

from . import interfaces
from .account import Account, Transition, operation
from .balancers import delete_balancer, tags_of
from .rules import Call, Proceed, Reply, rule

CLUSTER_TAG = "api.openshift.com/id"
DETACHING = "detaching "


def groups_of(account: Account, cluster: str) -> list[Any]:
    names = (f"{cluster}-vpce-private-router", f"{cluster}-default-sg")
    groups = [group for in_vpc in account.ec2.groups.values() for group in in_vpc.values()]
    return [group for group in groups if group.name in names]


@operation
def install_rosa(account: Account, cluster: str, vpc: str, subnets: list[str]) -> None:
    ec2 = account.ec2
    tags = {
        CLUSTER_TAG: cluster,
        f"kubernetes.io/cluster/{cluster}": "owned",
        "red-hat-managed": "true",
        "red-hat-clustertype": "rosa",
    }
    router, workers = (
        ec2.create_security_group(name, "Made by ROSA", vpc, {**tags, "Name": name})
        for name in (f"{cluster}-vpce-private-router", f"{cluster}-default-sg")
    )
    service = f"com.amazonaws.vpce.{account.region}.vpce-svc-{cluster[:17]}"
    endpoint = ec2.create_vpc_endpoint(
        vpc, service, "Interface", None, [], [], security_group_ids=[router.id], tags=tags
    )
    endpoint.subnet_ids = subnets
    for subnet in map(ec2.get_subnet, subnets):
        description = f"VPC Endpoint Interface {endpoint.id}"
        interfaces.hold(
            account, endpoint.id, subnet, description, [router.id], False, "vpc_endpoint"
        )
        interfaces.hold(account, cluster, subnet, "ROSA worker", [workers.id], False)
    for replica in range(2):
        volume = ec2.create_volume(100, ec2.get_subnet(subnets[0]).availability_zone)
        claim = {
            "kubernetes.io/created-for/pvc/namespace": "openshift-monitoring",
            "kubernetes.io/created-for/pvc/name": f"prometheus-data-prometheus-k8s-{replica}",
        }
        volume.add_tags({**tags, **claim})


@operation
def uninstall_rosa(account: Account, cluster: str, leaks_groups: bool, detach_ms: int) -> None:
    """Load balancers other than the built-in router's stay behind."""
    ec2, elbv2 = account.ec2, account.regional("elbv2")
    for arn, balancer in list(elbv2.load_balancers.items()):
        tags = elbv2.tagging_service.get_tag_dict_for_resource(arn)
        is_router = tags.get("kubernetes.io/service-name") == "openshift-ingress/router-default"
        if is_router and f"kubernetes.io/cluster/{cluster}" in tags:
            delete_balancer(account, balancer.name)
    for volume in list(ec2.volumes.values()):
        if f"kubernetes.io/cluster/{cluster}" in tags_of(volume):
            ec2.delete_volume(volume.id)
    interfaces.release(account, cluster)
    endpoints = ec2.vpc_end_points.values()
    ids = [each.id for each in endpoints if tags_of(each).get(CLUSTER_TAG) == cluster]
    for endpoint_id in ids:
        del ec2.vpc_end_points[endpoint_id]

    def detach() -> None:
        for endpoint_id in ids:
            interfaces.release(account, endpoint_id)

    if leaks_groups:
        due = time.monotonic() + detach_ms / 1000
        account.memory.transitions[DETACHING + cluster] = Transition(due, detach)
        return
    detach()
    for group in groups_of(account, cluster):
        if not interfaces.is_group_in_use(account, group.id):
            ec2.delete_security_group(group_id=group.id)


@rule("ec2:*")
def interfaces_detach_on_time(call: Call, proceed: Proceed) -> Reply:
    memory = call.account.memory
    for key in [key for key in memory.transitions if key.startswith(DETACHING)]:
        memory.finish_if_due(key)
    return proceed()
