"""VPC resources: quotas, NAT gateways and endpoints that take time, and deletes that come too early."""

from typing import Any

from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.nat_gateways import NatGateway, NatGatewayBackend
from moto.ec2.models.route_tables import Route
from moto.ec2.models.vpcs import VPCEndPoint
from moto.ec2.utils import generic_filter

from . import endpoints, interfaces
from .account import Account, Refusal
from .ec2_requests import not_found
from .rules import Call, Proceed, Reply, rule

NAT_CREATION_S = 100
NAT_DELETION_S = 60

# Action -> its quota, the backend's collection, the error, and the plural for its message.
QUOTAS = {
    "ec2:CreateVpc": ("L-F678F1CE", "vpcs", "VpcLimitExceeded", "VPCs"),
    "ec2:AllocateAddress": ("L-0263D0A3", "addresses", "AddressLimitExceeded", "addresses"),
    "ec2:CreateInternetGateway": (
        "L-A4707A72",
        "internet_gateways",
        "InternetGatewayLimitExceeded",
        "internet gateways",
    ),
}


@rule(*QUOTAS)
def quotas_hold(call: Call, proceed: Proceed) -> Reply:
    quota, collection, code, plural = QUOTAS[call.action]
    if call.account.is_at_quota(quota, len(getattr(call.account.ec2, collection))):
        raise Refusal(code, f"The maximum number of {plural} has been reached.")
    return proceed()


@rule("ec2:CreateSubnet")
def new_subnets_are_private(call: Call, proceed: Proceed) -> Reply:
    """moto takes the first subnet in a zone for that zone's default subnet."""
    reply = proceed()
    if reply.ok:
        subnet = call.account.ec2.get_subnet(reply.text_of("subnetId"))
        subnet.default_for_az = subnet.map_public_ip_on_launch = False
        reply.set_text("defaultForAz", "false")
        reply.set_text("mapPublicIpOnLaunch", "false")
    return reply


@rule("ec2:CreateVpcEndpoint")
def a_new_endpoint_fits_its_service_and_vpc(call: Call, proceed: Proceed) -> Reply:
    return endpoints.create(call, proceed)


@rule("ec2:ModifyVpcEndpoint")
def routes_and_interfaces_follow_their_endpoint(call: Call, proceed: Proceed) -> Reply:
    return endpoints.modify(call, proceed)


@rule("ec2:DeleteVpcEndpoints")
def interface_endpoints_take_time_to_go(call: Call, _proceed: Proceed) -> Reply:
    return endpoints.delete(call)


@rule("ec2:DescribeVpcEndpoints")
def looking_at_endpoints_moves_them_on(call: Call, proceed: Proceed) -> Reply:
    for endpoint_id in endpoints.living(call.account):
        call.account.memory.finish_if_due(endpoint_id)
    return proceed()


@rule("ec2:DeleteRouteTable")
def a_deleted_table_leaves_its_endpoints(call: Call, proceed: Proceed) -> Reply:
    reply, tables = proceed(), call.account.ec2.route_tables
    for endpoint in endpoints.living(call.account).values():
        endpoint.route_table_ids = [each for each in endpoint.route_table_ids if each in tables]
    return reply


def has_internet_gateway(account: Account, vpc_id: str) -> bool:
    gateways = account.ec2.internet_gateways.values()
    return any(gateway.vpc and gateway.vpc.id == vpc_id for gateway in gateways)


@rule("ec2:CreateNatGateway")
def nat_gateways_start_pending(call: Call, proceed: Proceed) -> Reply:
    account = call.account
    reply = proceed()
    if not reply.ok:
        return reply
    gateway = account.ec2.nat_gateways[reply.text_of("natGatewayId")]
    description = f"Interface for NAT Gateway {gateway.id}"
    interfaces.mark_held(gateway._eni, gateway.id, description, "nat_gateway")
    gateway._eni._group_set = []
    gateway.state = "pending"
    reply.set_text("state", "pending")
    gateway.connectivity_type = gateway.connectivity_type or "public"
    is_private = gateway.connectivity_type == "private"
    can_work = is_private or has_internet_gateway(account, gateway.vpc_id)

    def finish() -> None:
        gateway.state = "available" if can_work else "failed"
        if not can_work:
            gateway.failure_code = "Gateway.NotAttached"
            gateway.failure_message = f"Network {gateway.vpc_id} has no Internet gateway attached"
            interfaces.release(account, gateway.id)

    account.begin(gateway.id, NAT_CREATION_S, finish)
    return reply


@rule("ec2:DeleteNatGateway")
def nat_gateways_take_time_to_go(call: Call, proceed: Proceed) -> Reply:
    account = call.account
    gateway_id = call.form.get("NatGatewayId", "")
    gateway = account.ec2.nat_gateways.get(gateway_id)
    if gateway is None:
        raise not_found(gateway_id, call.action)
    state_before = gateway.state
    reply = proceed()

    def finish() -> None:
        gateway.state = "deleted"
        interfaces.release(account, gateway.id)

    if state_before != "deleted":
        gateway.state = "deleting"
        if state_before != "deleting":
            account.begin(gateway.id, NAT_DELETION_S, finish)
    return reply


@rule("ec2:DescribeNatGateways")
def looking_at_nat_gateways_moves_them_on(call: Call, proceed: Proceed) -> Reply:
    account = call.account
    for gateway_id in call.values(r"NatGatewayId\.\d+"):
        if gateway_id not in account.ec2.nat_gateways:
            raise not_found(gateway_id, call.action)
    for gateway_id in account.ec2.nat_gateways:
        account.memory.finish_if_due(gateway_id)
    return proceed()


def in_use(kind: str, resource_id: str) -> Refusal:
    message = f"The {kind} '{resource_id}' has dependencies and cannot be deleted."
    return Refusal("DependencyViolation", message)


@rule("ec2:TerminateInstances")
def an_instance_takes_its_first_interface_along(call: Call, proceed: Proceed) -> Reply:
    reply = proceed()
    ended = call.values(r"InstanceId\.\d+") if reply.ok else []
    for interface in list(call.account.ec2.enis.values()):
        if interface.instance and interface.instance.id in ended and interface.device_index == 0:
            del call.account.ec2.enis[interface.id]
    return reply


@rule("ec2:DeleteSubnet")
def a_subnet_goes_after_its_interfaces(call: Call, proceed: Proceed) -> Reply:
    subnet_id = call.form.get("SubnetId", "")
    ec2 = call.account.ec2
    if any(interface.subnet.id == subnet_id for interface in ec2.enis.values()):
        raise in_use("subnet", subnet_id)
    reply = proceed()
    for table in ec2.route_tables.values():
        for association, target in list(table._associations.items()):
            if target == subnet_id:
                del table._associations[association]
    return reply


@rule("ec2:DeleteVpc")
def a_vpc_goes_after_its_gateway_and_groups(call: Call, proceed: Proceed) -> Reply:
    vpc_id = call.form.get("VpcId", "")
    groups = call.account.ec2.groups.get(vpc_id, {}).values()
    has_groups = any(group.name != "default" for group in groups)
    has_endpoints = any(
        endpoint.vpc_id == vpc_id and endpoint.state != "deleted"
        for endpoint in call.account.ec2.vpc_end_points.values()
    )
    if has_groups or has_endpoints or has_internet_gateway(call.account, vpc_id):
        raise in_use("vpc", vpc_id)
    return proceed()


@rule("ec2:DetachInternetGateway")
def a_gateway_stays_while_addresses_are_mapped(call: Call, proceed: Proceed) -> Reply:
    vpc_id = call.form.get("VpcId", "")
    if any(interface.public_ip for interface in interfaces.in_vpc(call.account, vpc_id)):
        raise Refusal(
            "DependencyViolation",
            f"Network {vpc_id} has some mapped public address(es). "
            "Please unmap those public address(es) before detaching the gateway.",
        )
    return proceed()


@rule("ec2:ReleaseAddress")
def an_address_in_use_stays(call: Call, proceed: Proceed) -> Reply:
    for address in call.account.ec2.addresses:
        if address.allocation_id == call.form.get("AllocationId") and address.association_id:
            raise Refusal("InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")
    return proceed()


@rule("ec2:DeleteSecurityGroup")
def a_group_in_use_stays(call: Call, proceed: Proceed) -> Reply:
    group = call.account.ec2.get_security_group_from_id(call.form.get("GroupId", ""))
    if group and group.name == "default":
        message = f'the specified group: "{group.id}" name: "default" cannot be deleted by a user'
        raise Refusal("CannotDelete", message)
    if group and interfaces.is_group_in_use(call.account, group.id):
        raise Refusal("DependencyViolation", f"resource {group.id} has a dependent object")
    return proceed()


@rule("ec2:DeleteNetworkInterface")
def an_interface_in_use_stays(call: Call, proceed: Proceed) -> Reply:
    interface = call.account.ec2.enis.get(call.form.get("NetworkInterfaceId"))
    if interface and interface.status == "in-use":
        message = f"Network interface '{interface.id}' is currently in use."
        raise Refusal("InvalidNetworkInterface.InUse", message)
    return proceed()


def add_filters(model: type, attributes: dict[str, str]) -> None:
    """Teaches a model filters that moto lacks, each by the attribute that it compares."""
    inherited = model.get_filter_value

    def get_filter_value(resource: Any, name: str, method_name: str | None = None) -> Any:
        if name not in attributes:
            return inherited(resource, name, method_name)
        value = getattr(resource, attributes[name])
        return str(value).lower() if isinstance(value, bool) else value

    model.get_filter_value = get_filter_value


def describe_nat_gateways(backend: Any, filters: Any, ids: list[str] | None) -> list[Any]:
    named = [each for each in backend.nat_gateways.values() if not ids or each.id in ids]
    return generic_filter(filters, named)


def route_state(route: Any) -> str:
    is_dead = route.nat_gateway and route.nat_gateway.state in ("deleted", "failed")
    return "blackhole" if is_dead else "active"


add_filters(
    NatGateway,
    {"nat-gateway-id": "id", "state": "state", "subnet-id": "subnet_id", "vpc-id": "vpc_id"},
)
add_filters(
    NetworkInterface,
    {
        "interface-type": "interface_type",
        "requester-managed": "requester_managed",
        "status": "status",
    },
)
add_filters(VPCEndPoint, {"vpc-endpoint-id": "id"})
NatGatewayBackend.describe_nat_gateways = describe_nat_gateways
Route.state = property(route_state)
