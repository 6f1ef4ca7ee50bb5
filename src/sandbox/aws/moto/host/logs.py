"""CloudWatch Logs: the two spellings of a group's ARN, the retentions on offer, and flow logs."""

import json

from .account import Refusal
from .for_eks import role
from .rules import Call, Proceed, Reply, rule

RETENTION_DAYS = {
    *(1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731),
    *(1096, 1827, 2192, 2557, 2922, 3288, 3653),
}
FLOW_LOG_SERVICE = "vpc-flow-logs.amazonaws.com"


@rule("logs:ListTagsForResource", "logs:TagResource", "logs:UntagResource")
def tags_need_the_arn_of_a_group(call: Call, proceed: Proceed) -> Reply:
    arn = json.loads(call.body).get("resourceArn", "")
    # DescribeLogGroups gives `arn` with this ending, and `logGroupArn` without.
    if arn.endswith(":*"):
        raise Refusal("ValidationException", "Invalid resourceArn")
    _, is_group, name = arn.partition(":log-group:")
    if is_group and name not in call.account.regional("logs").groups:
        raise Refusal("ResourceNotFoundException", "The specified resource does not exist.")
    return proceed()


@rule("logs:DeleteLogGroup")
def tags_go_with_their_group(call: Call, proceed: Proceed) -> Reply:
    logs = call.account.regional("logs")
    if group := logs.groups.get(json.loads(call.body).get("logGroupName")):
        logs.tagger.delete_all_tags_for_resource(group.arn.removesuffix(":*"))
    return proceed()


@rule("logs:PutRetentionPolicy")
def retention_is_one_of_those_offered(call: Call, proceed: Proceed) -> Reply:
    if json.loads(call.body).get("retentionInDays") not in RETENTION_DAYS:
        message = f"Invalid retention value. Valid values are: {sorted(RETENTION_DAYS)}"
        raise Refusal("InvalidParameterException", message)
    return proceed()


@rule("ec2:CreateFlowLogs")
def a_flow_log_needs_a_role_that_it_can_assume(call: Call, proceed: Proceed) -> Reply:
    account = call.account
    if "TrafficType" not in call.form:
        raise Refusal("MissingParameter", "The request must contain the parameter TrafficType")
    if arn := call.form.get("DeliverLogsPermissionArn"):
        found = role(account, arn.rpartition("/")[2])
        allowed = found["trusts"].get(FLOW_LOG_SERVICE, []) if found and found["arn"] == arn else []
        if not {"sts:AssumeRole", "sts:*"}.intersection(allowed):
            raise Refusal("InvalidParameter", f"Unable to assume given IAM role: '{arn}'")
    before = set(account.ec2.flow_logs)
    reply = proceed()
    for created in account.ec2.flow_logs.keys() - before:
        account.note_created(created)
    return reply


@rule("ec2:DeleteVpc")
def flow_logs_go_with_their_vpc(call: Call, proceed: Proceed) -> Reply:
    reply, logs = proceed(), call.account.ec2.flow_logs
    for log in list(logs.values()):
        if reply.ok and log.resource_id == call.form.get("VpcId"):
            del logs[log.id]
    return reply
