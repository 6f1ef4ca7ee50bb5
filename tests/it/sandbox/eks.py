"""A cluster's life in the EKS stand-in, with the refusals along the way."""

import json
import time
from typing import Any

import boto3
from common import (
    cluster,
    cluster_request,
    delete_node_group,
    ec2,
    eks,
    eventually,
    make_network,
    make_role,
    node_group,
    node_group_request,
    refused,
    set_settings,
)

INVALID, IN_USE = "InvalidParameterException", "ResourceInUseException"
logs, ssm = boto3.client("logs"), boto3.client("ssm")
network = make_network()
request = cluster_request(network) | {"bootstrapSelfManagedAddons": False}

versions = eks.get_paginator("describe_cluster_versions").paginate(PaginationConfig={"PageSize": 2})
assert list(versions.search("clusterVersions[?defaultVersion].clusterVersion")) == ["1.36"]
made = ec2.create_subnet(VpcId=network.vpc, CidrBlock="10.0.9.0/24", AvailabilityZoneId="use1-az3")
unusable = {"resourcesVpcConfig": {"subnetIds": [network.subnets[0], made["Subnet"]["SubnetId"]]}}
refused("UnsupportedAvailabilityZoneException", eks.create_cluster, **request | unusable)
refused(INVALID, eks.create_cluster, **request | {"version": "1.99"})
refused(INVALID, eks.create_cluster, **request, clientRequestToken="a" * 32)
for _ in range(2):
    assert (
        eks.create_cluster(**request, clientRequestToken="a" * 33)["cluster"]["status"]
        == "CREATING"
    )
refused("InvalidRequestException", eks.create_addon, clusterName="shop", addonName="coredns")
refused(IN_USE, eks.create_cluster, **request)
assert cluster()["status"] == "ACTIVE"


def finish(reply: dict[str, Any], **part: str) -> None:
    update = eks.describe_update(name="shop", updateId=reply["update"]["id"], **part)["update"]
    assert (reply["update"]["status"], update["status"]) == ("InProgress", "Successful")


def coredns_status() -> str:
    return eks.describe_addon(clusterName="shop", addonName="coredns")["addon"]["status"]


# Nodes need the network plugin, and coredns needs nodes.
eks.create_addon(clusterName="shop", addonName="coredns")
assert coredns_status() == "DEGRADED"
template = ec2.create_launch_template(
    LaunchTemplateName="nodes", LaunchTemplateData={"MetadataOptions": {"HttpTokens": "required"}}
)["LaunchTemplate"]["LaunchTemplateId"]
group = node_group_request(network) | {"launchTemplate": {"id": template, "version": "1"}}
refused(INVALID, eks.create_nodegroup, **group, diskSize=50)
refused(INVALID, eks.create_nodegroup, **group, instanceTypes=["m7g.large"])
eks.create_nodegroup(**group)
assert node_group()["health"]["issues"][0]["code"] == "NodeCreationFailure"
delete_node_group()
eks.create_addon(clusterName="shop", addonName="vpc-cni")
eks.create_nodegroup(**group)
assert (node_group()["status"], coredns_status()) == ("ACTIVE", "ACTIVE")

# One kind of update in a call, and one update at a time.
logging = {"logging": {"clusterLogging": [{"types": ["audit"], "enabled": True}]}}
private = {"resourcesVpcConfig": {"endpointPrivateAccess": True}}
refused(INVALID, eks.update_cluster_config, name="shop", **logging, **private)
first = eks.update_cluster_config(name="shop", **logging)
refused(IN_USE, eks.update_cluster_config, name="shop", **private)
finish(first)
refused(INVALID, eks.update_cluster_config, name="shop", **logging)
logs.delete_log_group(logGroupName="/aws/eks/shop/cluster")
refused(
    "ResourceAlreadyExistsException", logs.create_log_group, logGroupName="/aws/eks/shop/cluster"
)
key = boto3.client("kms").create_key()["KeyMetadata"]["Arn"]
encryption = [{"provider": {"keyArn": key}, "resources": ["secrets"]}]
finish(eks.associate_encryption_config(clusterName="shop", encryptionConfig=encryption))
oidc = {"identityProviderConfigName": "corp", "issuerUrl": "https://a.example", "clientId": "k"}
finish(eks.associate_identity_provider_config(clusterName="shop", oidc=oidc))
corp = {"clusterName": "shop", "identityProviderConfig": {"type": "oidc", "name": "corp"}}
described = eks.describe_identity_provider_config(**corp)["identityProviderConfig"]["oidc"]
assert described["status"] == "ACTIVE"
finish(eks.disassociate_identity_provider_config(**corp))

# Upgrades go one version at a time, and node groups keep up.
general = {"clusterName": "shop", "nodegroupName": "general"}
refused(INVALID, eks.update_cluster_version, name="shop", version="1.37")


def insights() -> dict[str, str]:
    wanted = {"categories": ["UPGRADE_READINESS"], "kubernetesVersions": ["1.36"]}
    paging = {"PaginationConfig": {"PageSize": 2}}
    pages = eks.get_paginator("list_insights").paginate(clusterName="shop", filter=wanted, **paging)
    return {each["insightStatus"]["status"]: each["id"] for each in pages.search("insights")}


assert list(insights()) == ["PASSING"]
set_settings(upgrade_insight="error")
insight = eks.describe_insight(clusterName="shop", id=insights()["ERROR"])["insight"]
assert insight["name"].endswith("v1.36") and insight["recommendation"]
refused("InvalidStateException", eks.update_cluster_version, name="shop", version="1.36")
finish(eks.update_cluster_version(name="shop", version="1.36", force=True))
set_settings(upgrade_insight=None)
refused(INVALID, eks.update_cluster_version, name="shop", version="1.37")
ec2.create_launch_template_version(
    LaunchTemplateId=template, SourceVersion="1", LaunchTemplateData={"EbsOptimized": True}
)
second = {"id": template, "version": "2"}
finish(eks.update_nodegroup_version(**general, launchTemplate=second), nodegroupName="general")
refused(INVALID, eks.update_nodegroup_config, **general, scalingConfig={"minSize": 3, "maxSize": 4})
finish(
    eks.update_nodegroup_config(**general, scalingConfig={"maxSize": 4}), nodegroupName="general"
)
assert (node_group()["version"], node_group()["scalingConfig"]["maxSize"]) == ("1.36", 4)
offers = eks.describe_addon_versions(addonName="coredns", kubernetesVersion="1.36")["addons"]
newest = offers[0]["addonVersions"][0]["addonVersion"]
finish(
    eks.update_addon(clusterName="shop", addonName="coredns", addonVersion=newest),
    addonName="coredns",
)


def newest_release(version: str, image: str = "x86_64/standard") -> str:
    name = f"/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/{image}/recommended"
    return ssm.get_parameter(Name=f"{name}/release_version")["Parameter"]["Value"]


# A newer image changes no group by itself, and a group never goes back.
old = node_group()["releaseVersion"]
assert old == newest_release("1.36")
set_settings(node_image_release=1)
new = newest_release("1.36")
assert node_group()["releaseVersion"] == old < new
refused("ParameterNotFound", newest_release, version="1.36", image="arm64/neuron")
ssm.get_parameter(Name="/aws/service/bottlerocket/aws-k8s-1.36-nvidia/arm64/latest/image_version")
roll = general | {"version": "1.36"}
refused(INVALID, eks.update_nodegroup_version, **roll, releaseVersion=newest_release("1.35"))
finish(eks.update_nodegroup_version(**roll, releaseVersion=new), nodegroupName="general")
assert node_group()["releaseVersion"] == new
refused(INVALID, eks.update_nodegroup_version, **roll, releaseVersion=old)

assert node_group()["updateConfig"] == {"maxUnavailable": 1}
refused(INVALID, eks.update_nodegroup_config, **general, updateConfig={"updateStrategy": "MINIMAL"})
care = {"nodeRepairConfig": {"enabled": True}, "updateConfig": {"maxUnavailablePercentage": 50}}
taints = [{"key": "quiet", "value": "", "effect": "PREFER_NO_SCHEDULE"}]
finish(
    eks.update_nodegroup_config(**general, **care, taints={"addOrUpdateTaints": taints}),
    nodegroupName="general",
)
assert (care | {"taints": taints}).items() <= node_group().items()

# An add-on's values must fit its schema, and it owns the associations that it makes.
for offer in eks.describe_addon_versions(kubernetesVersion="1.32")["addons"]:
    defaults = [each["compatibilities"][0]["defaultVersion"] for each in offer["addonVersions"]]
    assert any(defaults[:-1]) and not defaults[-1]
    oldest = offer["addonVersions"][-1]
    options = eks.describe_addon_configuration(
        addonName=offer["addonName"], addonVersion=oldest["addonVersion"]
    )
    assert "$schema" in json.loads(options["configurationSchema"])
    assert bool(options["podIdentityConfiguration"]) == oldest["requiresIamPermissions"]
cni = {"clusterName": "shop", "addonName": "vpc-cni"}
eventually(lambda: eks.describe_addon(**cni)["addon"]["status"] != "CREATING")
refused(INVALID, eks.update_addon, **cni, configurationValues='{"enableNetworkPolicy": true}')
ebs = {"clusterName": "shop", "addonName": "aws-ebs-csi-driver"}
for values in ("{", "[]", "controler: {}", "controller: {extraVolumeTags: {team: 1}}"):
    refused(INVALID, eks.create_addon, **ebs, configurationValues=values)
identity = {"serviceAccount": "ebs-csi-controller-sa", "roleArn": group["nodeRole"]}
refused(INVALID, eks.create_addon, **ebs, podIdentityAssociations=[identity])
identity["roleArn"] = make_role("ebs", "pods.eks.amazonaws.com")
values = "controller: {extraVolumeTags: {team: shop}}"
eks.create_addon(**ebs, configurationValues=values, podIdentityAssociations=[identity])
addon = eks.describe_addon(**ebs)["addon"]


def associations() -> list[tuple[str, str]]:
    listed = eks.list_pod_identity_associations(clusterName="shop")["associations"]
    return [(each["associationArn"], each["ownerArn"]) for each in listed]


def change_ebs(**changes: Any) -> dict[str, Any]:
    finish(eks.update_addon(**ebs, **changes), addonName=ebs["addonName"])
    return eks.describe_addon(**ebs)["addon"]


assert change_ebs(configurationValues="{}")["configurationValues"] == "{}"
assert addon["configurationValues"] == values
assert associations() == [(addon["podIdentityAssociations"][0], addon["addonArn"])]
change_ebs(podIdentityAssociations=[])
assert associations() == []
assert change_ebs(podIdentityAssociations=[identity])["podIdentityAssociations"]
eks.delete_addon(**ebs)
refused("ResourceNotFoundException", eks.describe_addon, **ebs)
assert associations() == []

dns = {"clusterName": "shop", "namespace": "dns", "serviceAccount": "dns"}
refused(INVALID, eks.create_pod_identity_association, **dns, roleArn=group["nodeRole"])
dns["roleArn"] = make_role("dns", "pods.eks.amazonaws.com")
association = eks.create_pod_identity_association(**dns)["association"]["associationArn"]
refused(IN_USE, eks.create_pod_identity_association, **dns)
eks.tag_resource(resourceArn=association, tags={"team": "shop"})
assert eks.list_tags_for_resource(resourceArn=association)["tags"] == {"team": "shop"}

set_settings(hidden_update_ms=300, leak_interfaces=True)
refused(IN_USE, eks.update_cluster_config, name="shop", **private)
assert cluster()["status"] == "ACTIVE"
time.sleep(0.3)
refused(IN_USE, eks.delete_cluster, name="shop")
delete_node_group()
security_group = eks.delete_cluster(name="shop")["cluster"]["resourcesVpcConfig"][
    "clusterSecurityGroupId"
]
refused("ResourceNotFoundException", cluster)
refused("DependencyViolation", ec2.delete_security_group, GroupId=security_group)
detached = ec2.describe_network_interfaces(Filters=[{"Name": "status", "Values": ["available"]}])
ec2.delete_network_interface(
    NetworkInterfaceId=detached["NetworkInterfaces"][0]["NetworkInterfaceId"]
)
ec2.delete_security_group(GroupId=security_group)
