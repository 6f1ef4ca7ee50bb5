//! AWS partitions, which differ in their ARNs and host names.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Partition {
    pub name: &'static str,
    pub dns_suffix: &'static str,
    region_prefix: &'static str,
}

const fn partition(
    region_prefix: &'static str,
    name: &'static str,
    dns_suffix: &'static str,
) -> Partition {
    Partition { name, dns_suffix, region_prefix }
}

const COMMERCIAL: Partition = partition("", "aws", "amazonaws.com");

const OTHERS: [Partition; 7] = [
    partition("cn-", "aws-cn", "amazonaws.com.cn"),
    partition("us-gov-", "aws-us-gov", "amazonaws.com"),
    partition("eusc-", "aws-eusc", "amazonaws.eu"),
    partition("us-iso-", "aws-iso", "c2s.ic.gov"),
    partition("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    partition("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    partition("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
];

impl Partition {
    pub fn of_region(region: &str) -> Self {
        OTHERS.into_iter().find(|it| region.starts_with(it.region_prefix)).unwrap_or(COMMERCIAL)
    }

    pub fn of_arn(arn: &str) -> Option<Self> {
        let name = arn.split(':').nth(1)?;
        OTHERS.into_iter().chain([COMMERCIAL]).find(|partition| partition.name == name)
    }

    /// The ARN of one of AWS's own IAM policies.
    pub fn managed_policy(self, name: &str) -> String {
        format!("arn:{}:iam::aws:policy/{name}", self.name)
    }

    /// The service principal that instances assume their role as.
    pub fn ec2_principal(self) -> &'static str {
        if self.name == "aws-cn" { "ec2.amazonaws.com.cn" } else { "ec2.amazonaws.com" }
    }

    pub fn is_govcloud(self) -> bool {
        self.name == "aws-us-gov"
    }
}
