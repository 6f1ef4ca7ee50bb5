"""EC2 honours tokens and quotas, and refuses deletes that come too early."""

import boto3
from common import ec2, iam, make_network, make_role, refused, set_settings

network = make_network()
subnet = network.subnets[0]
address = ec2.allocate_address(Domain="vpc")["AllocationId"]
tags = [{"ResourceType": "natgateway", "Tags": [{"Key": "team", "Value": "shop"}]}]
request = {"SubnetId": subnet, "AllocationId": address, "ClientToken": "once"}
nat = ec2.create_nat_gateway(**request, TagSpecifications=tags)["NatGateway"]
assert nat["State"] == "pending"
assert ec2.create_nat_gateway(**request, TagSpecifications=tags)["NatGateway"] == nat
refused("IdempotentParameterMismatch", ec2.create_nat_gateway, **request)


def nat_states(team: str) -> list[str]:
    listed = ec2.describe_nat_gateways(Filters=[{"Name": "tag:team", "Values": [team]}])
    return [each["State"] for each in listed["NatGateways"]]


assert (nat_states("shop"), nat_states("other")) == (["available"], [])
ec2.delete_nat_gateway(NatGatewayId=nat["NatGatewayId"])
attachment = {"VpcId": network.vpc, "InternetGatewayId": network.gateway}
set_settings(quotas={"L-0263D0A3": 1})
refused("AddressLimitExceeded", ec2.allocate_address, Domain="vpc")
refused("DependencyViolation", ec2.delete_subnet, SubnetId=subnet)
refused("DependencyViolation", ec2.detach_internet_gateway, **attachment)
refused("InvalidIPAddress.InUse", ec2.release_address, AllocationId=address)
assert nat_states("shop") == ["deleted"]

ec2.release_address(AllocationId=address)


def tagged(kind: str) -> list[dict]:
    return [{"ResourceType": kind, "Tags": [{"Key": "team", "Value": "shop"}]}]


def matching(**filters: str) -> list[dict]:
    return [{"Name": name, "Values": [value]} for name, value in filters.items()]


def endpoints(service: str) -> list[dict]:
    filters = matching(**{"tag:team": "shop", "vpc-id": network.vpc, "service-name": service})
    return ec2.describe_vpc_endpoints(Filters=filters)["VpcEndpoints"]


def routed(table: str) -> list[str]:
    routes = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]["Routes"]
    return [route["GatewayId"] for route in routes if "DestinationPrefixListId" in route]


def offered(region: str, pattern: str) -> list[tuple[str, str]]:
    client, filters = boto3.client("ec2", region), matching(**{"service-name": pattern})
    details = client.describe_vpc_endpoint_services(Filters=filters)["ServiceDetails"]
    return [(each["ServiceName"], each["ServiceType"][0]["ServiceType"]) for each in details]


# A gateway endpoint keeps a route in each of its tables.
S3, STS = "com.amazonaws.us-east-1.s3", "com.amazonaws.us-east-1.sts"
assert offered("us-east-1", S3) == [(S3, "Gateway"), (S3, "Interface")]
assert offered("us-east-1", f"{S3}x") == []
assert offered("cn-north-1", "*.sts") == [("cn.com.amazonaws.cn-north-1.sts", "Interface")]
common = {"VpcId": network.vpc, "TagSpecifications": tagged("vpc-endpoint")}
request = common | {"ServiceName": S3, "RouteTableIds": [network.table]}
refused("InvalidServiceName", ec2.create_vpc_endpoint, **request | {"ServiceName": f"{S3}x"})
refused("InvalidParameter", ec2.create_vpc_endpoint, **request | {"ServiceName": STS})
for _ in range(2):
    gateway = ec2.create_vpc_endpoint(**request, ClientToken="s3")["VpcEndpoint"]["VpcEndpointId"]
refused("RouteAlreadyExists", ec2.create_vpc_endpoint, **request)
assert routed(network.table) == [gateway]
table = ec2.create_route_table(VpcId=network.vpc)["RouteTable"]["RouteTableId"]
ec2.modify_vpc_endpoint(
    VpcEndpointId=gateway, AddRouteTableIds=[table], RemoveRouteTableIds=[network.table]
)
assert (routed(network.table), routed(table)) == ([], [gateway])
ec2.delete_route_table(RouteTableId=table)
assert [each["RouteTableIds"] for each in endpoints(S3)] == [[]]

# An interface endpoint holds its subnets and its group until it has gone.
group = ec2.create_security_group(
    GroupName="https",
    Description="-",
    VpcId=network.vpc,
    TagSpecifications=tagged("security-group"),
)["GroupId"]
https = {
    "IpProtocol": "tcp",
    "FromPort": 443,
    "ToPort": 443,
    "IpRanges": [{"CidrIp": "10.0.0.0/16"}],
}
ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[https])
refused(
    "InvalidPermission.Duplicate",
    ec2.authorize_security_group_ingress,
    GroupId=group,
    IpPermissions=[https],
)
(listed,) = ec2.describe_security_groups(Filters=matching(**{"tag:team": "shop"}))["SecurityGroups"]
assert listed["IpPermissions"][0]["IpRanges"] == https["IpRanges"]
request = common | {"ServiceName": STS, "VpcEndpointType": "Interface", "PrivateDnsEnabled": True}
request |= {"SubnetIds": [subnet], "SecurityGroupIds": [group]}
made = ec2.create_vpc_endpoint(**request)["VpcEndpoint"]
interface = made["VpcEndpointId"]
assert (made["State"], endpoints(STS)[0]["State"]) == ("pending", "available")
refused("InvalidParameter", ec2.create_vpc_endpoint, **request)
twin = ec2.create_subnet(VpcId=network.vpc, CidrBlock="10.0.9.0/24", AvailabilityZone="us-east-1a")
twin = twin["Subnet"]["SubnetId"]
change = {"VpcEndpointId": interface, "AddSubnetIds": [twin]}
refused("DuplicateSubnetsInSameZone", ec2.modify_vpc_endpoint, **change)
ec2.modify_vpc_endpoint(**change, RemoveSubnetIds=[subnet])
assert [(each["SubnetIds"], len(each["NetworkInterfaceIds"])) for each in endpoints(STS)] == [
    ([twin], 1)
]
(failure,) = ec2.delete_vpc_endpoints(VpcEndpointIds=[interface, "vpce-0"])["Unsuccessful"]
assert failure["Error"]["Code"] == "InvalidVpcEndpoint.NotFound"
refused("DependencyViolation", ec2.delete_subnet, SubnetId=twin)
refused("DependencyViolation", ec2.delete_security_group, GroupId=group)
assert endpoints(STS)[0]["State"] == "deleted"
ec2.delete_subnet(SubnetId=twin)
ec2.delete_security_group(GroupId=group)


def flow_logs(team: str) -> list[str]:
    listed = ec2.describe_flow_logs(Filters=matching(**{"tag:team": team}))["FlowLogs"]
    return [each["FlowLogId"] for each in listed]


request = {"ResourceType": "VPC", "ResourceIds": [network.vpc], "TrafficType": "ALL"}
request |= {"LogGroupName": "flows", "TagSpecifications": tagged("vpc-flow-log")}
stranger = make_role("stranger", "ec2.amazonaws.com")
refused("InvalidParameter", ec2.create_flow_logs, **request, DeliverLogsPermissionArn=stranger)
request["DeliverLogsPermissionArn"] = make_role("flows", "vpc-flow-logs.amazonaws.com")
set_settings(fail_flow_logs=1)
failed = ec2.create_flow_logs(**request)
assert (failed["FlowLogIds"], failed["Unsuccessful"][0]["ResourceId"]) == ([], network.vpc)
for _ in range(2):
    (log,) = ec2.create_flow_logs(**request, ClientToken="flows")["FlowLogIds"]
refused("FlowLogAlreadyExists", ec2.create_flow_logs, **request)
ec2.create_tags(Resources=[log], Tags=[{"Key": "team", "Value": "other"}])
assert (flow_logs("shop"), flow_logs("other")) == ([], [log])
ec2.delete_tags(Resources=[log], Tags=[{"Key": "team"}])
assert flow_logs("other") == []
ec2.delete_flow_logs(FlowLogIds=[log])
refused("InvalidFlowLogId.NotFound", ec2.delete_flow_logs, FlowLogIds=[log])
ec2.create_flow_logs(**request)
for name in ("stranger", "flows"):
    iam.delete_role(RoleName=name)

for subnet in network.subnets:
    ec2.delete_subnet(SubnetId=subnet)
ec2.delete_route_table(RouteTableId=network.table)
ec2.detach_internet_gateway(**attachment)
ec2.delete_internet_gateway(InternetGatewayId=network.gateway)
refused("DependencyViolation", ec2.delete_vpc, VpcId=network.vpc)
ec2.delete_vpc_endpoints(VpcEndpointIds=[gateway])
ec2.delete_vpc(VpcId=network.vpc)
assert flow_logs("shop") == []

set_settings(read_lag_ms=60_000)
vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
refused("InvalidVpcID.NotFound", ec2.describe_vpcs, VpcIds=[vpc])
assert vpc not in [each["VpcId"] for each in ec2.describe_vpcs()["Vpcs"]]
set_settings(read_lag_ms=0)
ec2.delete_vpc(VpcId=vpc)
