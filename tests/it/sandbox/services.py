"""IAM, Route 53, KMS and Service Quotas are as strict as AWS, and the catalogs are complete."""

import boto3
from common import ec2, eks, iam, make_role, refused, set_settings

route53, kms, quotas = map(boto3.client, ("route53", "kms", "service-quotas"))

refused("MalformedPolicyDocument", iam.create_role, RoleName="a", AssumeRolePolicyDocument="{}")
refused("ValidationError", make_role, name="a" * 65, service="eks.amazonaws.com")
set_settings(deny=["eks:Create*"])
simulated = iam.simulate_principal_policy(
    PolicySourceArn=boto3.client("sts").get_caller_identity()["Arn"],
    ActionNames=["eks:CreateCluster", "ec2:CreateVpc"],
)
assert [each["EvalDecision"] for each in simulated["EvaluationResults"]] == [
    "implicitDeny",
    "allowed",
]
refused("AccessDeniedException", eks.create_addon, clusterName="shop", addonName="coredns")
assert quotas.get_service_quota(ServiceCode="vpc", QuotaCode="L-F678F1CE")["Quota"]["Value"] == 5

created = route53.create_hosted_zone(Name="shop.example.com", CallerReference="once")
zone = created["HostedZone"]["Id"]
assert created["ChangeInfo"]["Status"] == "PENDING"
assert route53.get_change(Id=created["ChangeInfo"]["Id"])["ChangeInfo"]["Status"] == "INSYNC"
listed = route53.list_hosted_zones_by_name(DNSName="a.example.com")["HostedZones"]
assert [(each["Id"], each["CallerReference"]) for each in listed] == [(zone, "once")]
record = {
    "Name": "a.shop.example.com.",
    "Type": "TXT",
    "TTL": 60,
    "ResourceRecords": [{"Value": '"a"'}],
}


def change_record(action: str) -> None:
    batch = {"Changes": [{"Action": action, "ResourceRecordSet": record}]}
    route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)


change_record("CREATE")
refused("HostedZoneNotEmpty", route53.delete_hosted_zone, Id=zone)
change_record("DELETE")
route53.delete_hosted_zone(Id=zone)
refused(
    "HostedZoneAlreadyExists", route53.create_hosted_zone, Name="a.test", CallerReference="once"
)

kms.schedule_key_deletion(KeyId=kms.create_key()["KeyMetadata"]["KeyId"], PendingWindowInDays=7)

for policy in (
    "AmazonEBSCSIDriverPolicyV2",
    "service-role/AmazonEFSCSIDriverPolicy",
    "AmazonS3ReadOnlyAccess",
    "AmazonSSMManagedInstanceCore",
    "CloudWatchAgentServerPolicy",
):
    iam.get_policy(PolicyArn=f"arn:aws:iam::aws:policy/{policy}")
types = ec2.describe_instance_types(InstanceTypes=["inf2.24xlarge", "trn1.2xlarge"])[
    "InstanceTypes"
]
assert sorted(each["NeuronInfo"]["NeuronDevices"][0]["Count"] for each in types) == [1, 6]
disks = [{"DeviceName": "/dev/xvda", "Ebs": {"Encrypted": True, "KmsKeyId": "alias/disks"}}]
template = {"LaunchTemplateName": "nodes"}
ec2.create_launch_template(**template, LaunchTemplateData={"BlockDeviceMappings": disks})
(version,) = ec2.describe_launch_template_versions(**template)["LaunchTemplateVersions"]
assert version["LaunchTemplateData"]["BlockDeviceMappings"] == disks
ec2.delete_launch_template(**template)
