"""What holds for every EC2 request: dry runs, client tokens, tag limits and lagging reads."""

import copy
from xml.etree import ElementTree

from .account import Refusal
from .rules import Call, Proceed, Reply, rule

ElementTree.register_namespace("", "http://ec2.amazonaws.com/doc/2016-11-15")

# Action -> the reply element with the new resource's id.
CREATED_ID = {
    "AllocateAddress": "allocationId",
    "CreateInternetGateway": "internetGatewayId",
    "CreateLaunchTemplate": "launchTemplateId",
    "CreateNatGateway": "natGatewayId",
    "CreateRouteTable": "routeTableId",
    "CreateSecurityGroup": "groupId",
    "CreateSubnet": "subnetId",
    "CreateVpc": "vpcId",
    "CreateVpcEndpoint": "vpcEndpointId",
}

# Id prefix -> the error for an id that is not known, and what its message calls the resource.
NOT_FOUND = {
    "eipalloc": ("InvalidAllocationID.NotFound", "allocation"),
    "fl": ("InvalidFlowLogId.NotFound", "flow log"),
    "igw": ("InvalidInternetGatewayID.NotFound", "internetGateway"),
    "lt": ("InvalidLaunchTemplateId.NotFound", "launch template"),
    "nat": ("InvalidNatGatewayID.NotFound", "natGateway"),
    "rtb": ("InvalidRouteTableID.NotFound", "routeTable"),
    "sg": ("InvalidGroup.NotFound", "security group"),
    "subnet": ("InvalidSubnetID.NotFound", "subnet"),
    "vpc": ("InvalidVpcID.NotFound", "vpc"),
    "vpce": ("InvalidVpcEndpointId.NotFound", "VPC endpoint"),
}

# Action -> the type of resource that it tags. moto checks this for neither.
TAGGED_TYPES = {"ec2:CreateFlowLogs": "vpc-flow-log", "ec2:CreateVpcEndpoint": "vpc-endpoint"}


def not_found(resource_id: str, action: str = "") -> Refusal:
    if action in ("ec2:DescribeNatGateways", "ec2:DeleteNatGateway"):
        return Refusal("NatGatewayNotFound", f"The Nat Gateway {resource_id} was not found")
    code, noun = NOT_FOUND[resource_id.partition("-")[0]]
    return Refusal(code, f"The {noun} ID '{resource_id}' does not exist")


@rule("ec2:*")
def dry_runs_change_nothing(call: Call, proceed: Proceed) -> Reply:
    if call.form.get("DryRun") == "true":
        message = "Request would have succeeded, but DryRun flag is set."
        raise Refusal("DryRunOperation", message, 412)
    return proceed()


@rule("ec2:*")
def a_repeated_token_repeats_the_reply(call: Call, proceed: Proceed) -> Reply:
    token = call.form.get("ClientToken")
    if not token:
        return proceed()
    if len(token) > 64 or not token.isascii():
        message = "The client token must be at most 64 ASCII characters."
        raise Refusal("InvalidParameterValue", message)
    key = (call.account.region, call.action, token)
    if earlier := call.account.memory.client_tokens.get(key):
        form, reply = earlier
        if form != call.form:
            message = "Arguments on this idempotent request are inconsistent with arguments used in previous request(s)."
            raise Refusal("IdempotentParameterMismatch", message)
        return copy.copy(reply)
    reply = proceed()
    if reply.ok:
        call.account.memory.client_tokens[key] = (call.form, reply)
    return reply


@rule("ec2:*")
def new_resources_are_not_seen_at_once(call: Call, proceed: Proceed) -> Reply:
    account = call.account
    for value in call.values(r"(?!Filter\.|Tag).*"):
        if value.partition("-")[0] in NOT_FOUND and account.is_lagging(value):
            raise not_found(value, call.action)
    reply = proceed()
    if not reply.ok:
        return reply
    if id_element := CREATED_ID.get(call.action.removeprefix("ec2:")):
        account.note_created(reply.text_of(id_element))
    elif call.action.startswith("ec2:Describe") and account.conditions.read_lag_ms:
        document = ElementTree.fromstring(reply.body)
        for listing in document:
            for item in list(listing):
                if any(account.is_lagging(field.text or "") for field in item):
                    listing.remove(item)
        reply.body = ElementTree.tostring(document)
    return reply


@rule("ec2:Create*", "ec2:AllocateAddress")
def tags_keep_to_their_limits(call: Call, proceed: Proceed) -> Reply:
    tag = r"(TagSpecification\.\d+\.)?Tag\.\d+\."
    keys = call.values(tag + "Key")
    if len(set(keys)) > 50:
        raise Refusal("TagLimitExceeded", "The maximum number of tags has been reached.")
    if any(key.startswith("aws:") for key in keys):
        message = "Tag keys starting with 'aws:' are reserved for internal use"
        raise Refusal("InvalidParameterValue", message)
    too_long = any(len(value) > 256 for value in call.values(tag + "Value"))
    if too_long or any(len(key) > 128 for key in keys):
        raise Refusal("InvalidParameterValue", "Tag exceeds the maximum length.")
    return proceed()


@rule(*TAGGED_TYPES)
def tags_are_for_the_new_resource(call: Call, proceed: Proceed) -> Reply:
    for kind in call.values(r"TagSpecification\.\d+\.ResourceType"):
        if kind != TAGGED_TYPES[call.action]:
            message = f"'{kind}' is not a valid taggable resource type for this operation."
            raise Refusal("InvalidParameterValue", message)
    return proceed()


@rule("ec2:CreateTags")
def only_existing_endpoints_and_flow_logs_take_tags(call: Call, proceed: Proceed) -> Reply:
    ec2 = call.account.ec2
    for each in call.values(r"ResourceId\.\d+"):
        is_checked = each.startswith(("fl-", "vpce-")) and not each.startswith("vpce-svc-")
        if is_checked and each not in ec2.flow_logs and each not in ec2.vpc_end_points:
            raise not_found(each)
    return proceed()
