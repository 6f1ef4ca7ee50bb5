//! The EKS target, through the real binary in the sandbox.

mod build;
mod change;
mod confirm;
mod destroy;
mod drift;
mod growth;
mod lifecycle;
mod meddling;
mod neighbours;
mod new_account;
mod operating;
mod options;
mod others;
mod pools;
mod preflight;
mod recovery;
mod risks;
mod upgrade;
mod workloads;

use serde_json::json;

use crate::support::keelup::Project;

const CLOUD_ONLY: &str = include_str!("../../answers/eks-cloud-only.yaml");
const FULL: &str = include_str!("../../answers/eks-full.yaml");
const FULL_CHANGED: &str = include_str!("../../answers/eks-full-changed.yaml");

const ZONE: &str = "dns.zones.main={domain: core.example.com, create: true}";
const NO_EXTERNAL_DNS: &str = "dns.external_dns.enabled=false";
const TRAEFIK: &str = "ingress.controller=traefik";

/// A cluster called `core` whose API server stays down, which saves seconds in each test.
fn cloud_only() -> Project {
    let project = Project::new(CLOUD_ONLY);
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project
}

/// Makes a VPC that is not keelup's, and returns the setting that lists its subnets.
fn existing_network(project: &Project) -> String {
    let ids = project.aws(
        "vpc = ec2.create_vpc(CidrBlock='10.9.0.0/16')['Vpc']['VpcId']
        ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={'Value': True})
        gateway = ec2.create_internet_gateway()['InternetGateway']['InternetGatewayId']
        ec2.attach_internet_gateway(VpcId=vpc, InternetGatewayId=gateway)
        table = ec2.create_route_table(VpcId=vpc)['RouteTable']['RouteTableId']
        ec2.create_route(RouteTableId=table, DestinationCidrBlock='0.0.0.0/0', GatewayId=gateway)
        ids = [ec2.create_subnet(VpcId=vpc, CidrBlock=f'10.9.{n}.0/24', AvailabilityZone='us-east-1' + z)['Subnet']['SubnetId'] for n, z in enumerate('ac')]
        [ec2.associate_route_table(RouteTableId=table, SubnetId=id) for id in ids]
        [ec2.modify_subnet_attribute(SubnetId=id, MapPublicIpOnLaunch={'Value': True}) for id in ids]
        ec2.create_tags(Resources=ids, Tags=[{'Key': 'kubernetes.io/role/elb', 'Value': '1'}])
        ids",
    );
    format!("target.eks.network={{zones: null, subnets: {{public: {ids}}}}}")
}

fn count(project: &Project, kind: &str) -> usize {
    project.sandbox.inventory().iter().filter(|item| item.kind == kind).count()
}

fn kinds_left(project: &Project) -> Vec<String> {
    let mut kinds = Vec::from_iter(project.sandbox.inventory().into_iter().map(|it| it.kind));
    kinds.sort();
    kinds
}

/// The writes to resources since the calls were last cleared, in order.
fn writes(project: &Project) -> Vec<String> {
    project.sandbox.resource_writes()
}

/// A fault that makes `action` answer with an error, this many times.
fn refuse(action: &str, times: u32, code: &str, message: &str) -> serde_json::Value {
    let error = json!({ "status": 400, "code": code, "message": message });
    json!({ "when": { "action": action, "times": times }, "effect": { "error": error } })
}
