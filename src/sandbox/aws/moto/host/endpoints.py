"""VPC endpoints: what they may be attached to, and the routes and interfaces that they keep."""

from collections.abc import Iterable
from functools import partial
from html import escape
from typing import Any
from urllib.parse import urlencode

from .account import Account, Refusal
from .ec2_requests import not_found
from .endpoint_services import on_offer
from .interfaces import hold, holder_of, mark_held
from .rules import Call, Proceed, Reply

INTERFACE_CREATION_S = 90
INTERFACE_DELETION_S = 120

# Endpoint type -> the parameters that only the other type takes.
FOREIGN_PARAMETERS = {
    "Gateway": r"(Add|Remove)?(SubnetId|SecurityGroupId)\.\d+",
    "Interface": r"(Add|Remove)?RouteTableId\.\d+",
}


def invalid(message: str) -> Refusal:
    return Refusal("InvalidParameter", message)


def living(account: Account) -> dict[str, Any]:
    endpoints = account.ec2.vpc_end_points.values()
    return {each.id: each for each in endpoints if each.state != "deleted"}


def in_vpc(vpc_id: str, ids: list[str], prefix: str, known: Iterable[Any]) -> list[Any]:
    by_id = {each.id: each for each in known}
    for wanted in ids:
        if wanted not in by_id:
            raise not_found(wanted if wanted.startswith(f"{prefix}-") else f"{prefix}-{wanted}")
        if by_id[wanted].vpc_id != vpc_id:
            raise invalid(f"{wanted} does not belong to {vpc_id}")
    return [by_id[wanted] for wanted in ids]


def check_attachments(call: Call, vpc_id: str, service: str, kind: str, kept: list[str]) -> None:
    """Checks what a call adds to an endpoint that stays in the tables or subnets `kept`."""
    ec2 = call.account.ec2
    if call.values(FOREIGN_PARAMETERS[kind]):
        raise invalid(f"The request has parameters that a {kind} endpoint does not take.")

    def added(parameter: str) -> list[str]:
        return [each for each in call.values(rf"(Add)?{parameter}\.\d+") if each not in kept]

    groups = [group for of_vpc in ec2.groups.values() for group in of_vpc.values()]
    in_vpc(vpc_id, added("SecurityGroupId"), "sg", groups)
    for table in in_vpc(vpc_id, added("RouteTableId"), "rtb", ec2.route_tables.values()):
        for route in table.routes:
            if (taken := route.destination_prefix_list) and taken.prefix_list_name == service:
                raise Refusal(
                    "RouteAlreadyExists",
                    f"route table {table.id} already has a route with "
                    f"destination-prefix-list-id {taken.id}",
                )
    subnet_ids = kept + added("SubnetId") if kind == "Interface" else []
    zones = set()
    for subnet in in_vpc(vpc_id, subnet_ids, "subnet", ec2.describe_subnets()):
        if subnet.availability_zone in zones:
            message = f"Found another VPC endpoint subnet in the availability zone of {subnet.id}."
            raise Refusal("DuplicateSubnetsInSameZone", message)
        zones.add(subnet.availability_zone)


def check_private_dns(account: Account, vpc: Any, service: str, kind: str) -> None:
    if kind != "Interface":
        raise invalid("Private DNS can be enabled only for an Interface endpoint.")
    if any(str(it).lower() != "true" for it in (vpc.enable_dns_support, vpc.enable_dns_hostnames)):
        raise invalid(
            "Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC "
            f"attributes set to true for {vpc.id}"
        )
    for other in living(account).values():
        if (other.vpc_id, other.service_name) == (vpc.id, service) and other.private_dns_enabled:
            raise invalid(
                "private-dns-enabled cannot be set because there is already a conflicting DNS "
                f"domain for {service} in the VPC {vpc.id}"
            )


def attach(account: Account, endpoint: Any) -> None:
    """Brings an endpoint's routes and interfaces in line with its tables, subnets and groups."""
    ec2, prefix_list = account.ec2, endpoint.destination_prefix_list_id
    for table in ec2.route_tables.values():
        has_route = any(route.gateway_id == endpoint.id for route in table.routes)
        if has_route and table.id not in endpoint.route_table_ids:
            ec2.delete_route(table.id, prefix_list)
        elif not has_route and table.id in endpoint.route_table_ids:
            ec2.create_route(table.id, None, None, prefix_list, gateway_id=endpoint.id)

    def held() -> list[Any]:
        return [each for each in ec2.enis.values() if holder_of(each) == endpoint.id]

    groups = endpoint.security_group_ids
    for subnet_id in set(endpoint.subnet_ids) - {each.subnet.id for each in held()}:
        subnet, description = ec2.get_subnet(subnet_id), f"VPC Endpoint Interface {endpoint.id}"
        hold(account, endpoint.id, subnet, description, groups, False, "vpc_endpoint")
    for interface in held():
        interface._group_set = [ec2.get_security_group_from_id(each) for each in groups]
        if interface.subnet.id not in endpoint.subnet_ids:
            del ec2.enis[interface.id]
    endpoint.network_interface_ids = [each.id for each in held()]


def create(call: Call, proceed: Proceed) -> Reply:
    account, ec2 = call.account, call.account.ec2
    service, kind = call.form.get("ServiceName", ""), call.form.get("VpcEndpointType", "Gateway")
    vpc_id = call.form.get("VpcId", "")
    if (vpc := ec2.vpcs.get(vpc_id)) is None:
        raise Refusal("InvalidVpcId.NotFound", f"The Vpc Id '{vpc_id}' does not exist")
    kinds = [offered for name, offered in on_offer(account.region) if name == service]
    if not kinds:
        raise Refusal("InvalidServiceName", f"The Vpc Endpoint Service '{service}' does not exist")
    if kind not in kinds:
        raise invalid(
            f"Endpoint type ({kind}) does not match available service types ([{', '.join(kinds)}])."
        )
    check_attachments(call, vpc.id, service, kind, [])
    is_interface = kind == "Interface"
    has_dns = call.form.get("PrivateDnsEnabled", str(is_interface).lower()) == "true"
    if has_dns:
        check_private_dns(account, vpc, service, kind)

    defaults = {"VpcEndpointType": kind, "PrivateDnsEnabled": str(has_dns).lower()}
    if is_interface:
        defaults["SecurityGroupId.1"] = ec2.get_default_security_group(vpc.id).id
    call.body = urlencode(defaults | call.form).encode()
    reply = proceed()
    if reply.ok and is_interface:
        endpoint = ec2.vpc_end_points[reply.text_of("vpcEndpointId")]
        for interface in map(ec2.enis.get, endpoint.network_interface_ids):
            description = f"VPC Endpoint Interface {endpoint.id}"
            mark_held(interface, endpoint.id, description, "vpc_endpoint")
        attach(account, endpoint)
        endpoint.state = "pending"
        reply.set_text("state", "pending")
        account.begin(
            endpoint.id, INTERFACE_CREATION_S, lambda: setattr(endpoint, "state", "available")
        )
    return reply


def modify(call: Call, proceed: Proceed) -> Reply:
    account, endpoint_id = call.account, call.form.get("VpcEndpointId", "")
    endpoint = living(account).get(endpoint_id)
    if endpoint is None:
        raise not_found(endpoint_id if endpoint_id.startswith("vpce-") else f"vpce-{endpoint_id}")
    service, kind = endpoint.service_name, endpoint.vpc_endpoint_type
    removed = call.values(r"Remove\w+\.\d+")
    kept = [it for it in endpoint.route_table_ids + endpoint.subnet_ids if it not in removed]
    check_attachments(call, endpoint.vpc_id, service, kind, kept)
    wants_dns = call.form.get("PrivateDnsEnabled")
    if wants_dns == "true" and not endpoint.private_dns_enabled:
        check_private_dns(account, account.ec2.get_vpc(endpoint.vpc_id), service, kind)
    reply = proceed()
    if reply.ok:
        if wants_dns:
            endpoint.private_dns_enabled = wants_dns == "true"
        attach(account, endpoint)
    return reply


def remove(account: Account, endpoint: Any) -> None:
    endpoint.route_table_ids, endpoint.subnet_ids, endpoint.security_group_ids = [], [], []
    attach(account, endpoint)
    endpoint.state = "deleted"


def delete(call: Call) -> Reply:
    """The call succeeds even if no endpoint is deleted. Its reply lists the failures."""
    account, failures = call.account, ""
    for endpoint_id in call.values(r"VpcEndpointId\.\d+"):
        endpoint = living(account).get(endpoint_id)
        if endpoint is None:
            failures += (
                f"<item><resourceId>{escape(endpoint_id)}</resourceId><error>"
                "<code>InvalidVpcEndpoint.NotFound</code>"
                "<message>The VPC endpoint does not exist</message></error></item>"
            )
        elif endpoint.vpc_endpoint_type == "Gateway":
            remove(account, endpoint)
        elif endpoint.state != "deleting":
            endpoint.state = "deleting"
            account.begin(endpoint.id, INTERFACE_DELETION_S, partial(remove, account, endpoint))
    body = (
        "<DeleteVpcEndpointsResponse><requestId>request-id</requestId>"
        f"<unsuccessful>{failures}</unsuccessful></DeleteVpcEndpointsResponse>"
    )
    return Reply(200, [("Content-Type", "text/xml")], body.encode())
