//! The text formats of answers: how each is normalised and validated.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use ipnet::Ipv4Net;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::shape::same_word;
use super::text::{describe_space, is_curly_quote, is_false_space};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Any,
    AddonName,
    AddonVersion,
    AppName,
    AvailabilityZone,
    AwsAccount,
    AwsRegion,
    AzureId,
    AzureLocation,
    AzureName,
    AzureScope,
    AzureZone,
    Channel,
    Cidr,
    ClockTime,
    ClusterName,
    CountOrPercent,
    DatabaseName,
    Domain,
    Duration,
    Email,
    EndpointService,
    ExportPath,
    ExternalId,
    File,
    Flag,
    GitBranch,
    GitPath,
    GitUrl,
    GithubTeam,
    Guid,
    HostName,
    HostedZoneId,
    IamPath,
    Image,
    ImageTag,
    InstanceType,
    IpAddress,
    IssuerUrl,
    KmsKeyArn,
    KubernetesVersion,
    LabelKey,
    LabelName,
    LabelValue,
    LdapUrl,
    LogSource,
    Login,
    MetadataKey,
    MinorVersion,
    Mirror,
    /// The key of a pool, zone or provider.
    Name,
    Namespace,
    NamespacePattern,
    ObjectName,
    OcmId,
    OpenshiftVersion,
    OwnerId,
    Parameter,
    Patch,
    PolicyArn,
    PoolName,
    Ports,
    PostgresSize,
    Price,
    PrincipalArn,
    ProxyException,
    ProxyUrl,
    Quantity,
    Registry,
    RegistryName,
    ReservationId,
    RoleName,
    RoleArn,
    RolePrefix,
    Secret,
    SecurityGroupId,
    Service,
    Sha256,
    ShortLabel,
    SshKey,
    SubjectPrefix,
    SubnetId,
    TagKey,
    TagValue,
    Taint,
    Url,
    UserName,
    UtcOffset,
    Variable,
    VmSize,
    Word,
}

/// The longest text in any answer, in characters. It is IAM's limit for an ARN.
const MAX_LENGTH: usize = 2048;

const TAINT_EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

macro_rules! dns_label {
    () => {
        "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
    };
}

macro_rules! label_name {
    () => {
        "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
    };
}

macro_rules! label_key {
    () => {
        concat!("(", dns_label!(), r"(\.", dns_label!(), ")*/)?", label_name!())
    };
}

impl Format {
    /// The normalised spelling of `typed`, or advice on how to write it.
    pub fn clean(self, typed: &str) -> Result<String, String> {
        let typed = typed.trim();
        if self == Self::Patch {
            return super::patch::tidy(typed).ok_or_else(|| format!("write {}", self.rule().1));
        }
        if typed.chars().any(char::is_control) {
            return Err("write it on one line, without control characters".to_owned());
        }
        if typed.chars().count() > self.max_length() {
            return Err(format!("shorten it to {} characters", self.max_length()));
        }
        if typed.starts_with(is_curly_quote) && typed.ends_with(is_curly_quote) {
            return Err("replace the curly quotes with straight ones".to_owned());
        }
        let text = self.tidy(typed);
        let advice = match self.matches(&text) {
            true => self.objection(&text),
            false => Some(format!("write {}", self.rule().1)),
        };
        // The usual advice is no help when the text looks as if it follows it.
        match (advice, text.chars().find(|c| is_false_space(*c))) {
            (None, _) => Ok(text),
            (Some(_), Some(space)) => Err(format!("retype it: it has {}", describe_space(space))),
            (Some(advice), None) => Err(advice),
        }
    }

    /// What such text looks like, in words.
    pub fn describe(self) -> &'static str {
        self.rule().1
    }

    /// Whether the empty string is valid, as for a tag without a value.
    pub fn allows_empty(self) -> bool {
        self == Self::TagValue
    }

    /// Whether `a,b` can be read as a list of two, because no value holds a comma.
    pub fn splits_at_commas(self) -> bool {
        !matches!(self, Self::Any | Self::Flag)
    }

    fn max_length(self) -> usize {
        match self {
            Self::ShortLabel => 15,
            Self::RolePrefix => 32,
            Self::Name | Self::AppName => 40,
            // EKS allows no longer keys for labels and taints, prefix included.
            Self::LabelKey | Self::LabelName | Self::LabelValue => 63,
            Self::ClusterName => 100,
            Self::TagKey | Self::OwnerId | Self::RoleName => 128,
            Self::Domain | Self::HostName | Self::ObjectName => 253,
            Self::TagValue => 256,
            Self::IamPath => 512,
            Self::ExternalId => 1224,
            _ => MAX_LENGTH,
        }
    }

    /// Undoes differences in spelling that cannot change the meaning.
    fn tidy(self, text: &str) -> String {
        match self {
            Self::AwsRegion
            | Self::InstanceType
            | Self::SubnetId
            | Self::Namespace
            | Self::NamespacePattern
            | Self::ObjectName
            | Self::AddonName
            | Self::EndpointService
            | Self::AppName
            | Self::Service
            | Self::Sha256
            | Self::AvailabilityZone
            | Self::Channel
            | Self::SecurityGroupId => text.to_lowercase(),
            Self::Domain | Self::HostName => text.strip_suffix('.').unwrap_or(text).to_lowercase(),
            Self::MinorVersion | Self::KubernetesVersion | Self::OpenshiftVersion => {
                text.trim_start_matches(['v', 'V']).to_owned()
            }
            Self::Guid | Self::RegistryName | Self::Parameter => text.to_lowercase(),
            // The Azure portal shows `eastus` as `(US) East US`.
            Self::AzureLocation => {
                let name = text.strip_prefix('(').and_then(|it| it.split_once(')'));
                name.map_or(text, |it| it.1).replace(char::is_whitespace, "").to_lowercase()
            }
            Self::AddonVersion => format!("v{}", text.to_lowercase().trim_start_matches('v')),
            Self::AzureScope | Self::ProxyUrl | Self::Mirror => {
                text.trim_end_matches('/').to_owned()
            }
            // The AWS console shows account ids as 1111-2222-3333.
            Self::AwsAccount => text.replace(['-', ' '], ""),
            Self::Cidr | Self::Duration | Self::Quantity => text.replace(' ', ""),
            Self::ClockTime if text.find(':') == Some(1) => format!("0{text}"),
            Self::GitPath => match text.trim_start_matches("./").trim_matches('/') {
                "" => ".".to_owned(),
                folder => folder.to_owned(),
            },
            // Git hosts show SSH addresses as `git@host:path`, which Flux does not take.
            Self::GitUrl => match text.split_once(':') {
                Some((host, path)) if host.contains('@') && !path.starts_with('/') => {
                    format!("ssh://{host}/{path}")
                }
                _ => text.to_owned(),
            },
            Self::HostedZoneId => text.trim_start_matches("/hostedzone/").to_uppercase(),
            Self::IamPath => match text.trim_matches('/') {
                "" => "/".to_owned(),
                inner => format!("/{inner}/"),
            },
            Self::Taint => {
                let (taint, typed) = text.rsplit_once(':').unwrap_or((text, ""));
                let effect = TAINT_EFFECTS.into_iter().find(|effect| same_word(effect, typed));
                format!("{}:{}", taint.trim().trim_end_matches('='), effect.unwrap_or(typed))
            }
            _ => text.to_owned(),
        }
    }

    /// The pattern that the whole text must match, and the same in words.
    #[rustfmt::skip]
    fn rule(self) -> (&'static str, &'static str) {
        match self {
            Self::Any => (".+", "some text"),
            Self::AddonName => ("[a-z0-9][a-z0-9_-]{0,99}", "an add-on's name in EKS, such as aws-efs-csi-driver"),
            Self::AddonVersion => (r"v\d[\w.-]*", "a version such as v1.12.1 or v1.12.1-eksbuild.2"),
            Self::AppName => (dns_label!(), "lowercase letters, digits and `-`"),
            Self::AvailabilityZone => (r"[a-z]{2,4}(-[a-z]+)+-\d{1,2}[a-z]", "a zone such as us-east-2a; Local Zones cannot be used"),
            Self::AwsAccount => (r"\d{12}", "the account's twelve digits"),
            Self::AwsRegion => (r"[a-z]{2,4}(-[a-z]+)+-\d{1,2}", "a region code such as us-east-1"),
            Self::AzureId => (r"(?i)/subscriptions/[0-9a-f-]{36}/resourceGroups/[\w.()-]+/providers/[\w.]+/\w+/[\w.-]+", "a resource id, as /subscriptions/ID/resourceGroups/GROUP/providers/TYPE/NAME"),
            Self::AzureLocation => ("[a-z][a-z0-9]{2,30}", "a region such as eastus"),
            Self::AzureName => (r"[\w()-]([\w.()-]{0,88}[\w()-])?", "a name of up to 90 letters, digits and `_ - . ( )`, not a resource id"),
            Self::AzureScope => (r"(?i)/subscriptions/[0-9a-f-]{36}(/[\w()$-][\w.()$-]*)*", "the id of a subscription, a resource group or a resource, as /subscriptions/ID/resourceGroups/GROUP"),
            Self::AzureZone => ("[1-9]", "a zone's number, such as 1"),
            Self::Channel => (r"(stable|fast|candidate|eus)-\d\.\d{1,3}", "a group and a minor version, such as stable-4.20"),
            Self::Cidr => (r"[\d.]+/\d+", "an IPv4 range such as 10.0.0.0/16"),
            Self::ClockTime => (r"([01]\d|2[0-3]):[0-5]\d", "a time from 00:00 to 23:59"),
            Self::ClusterName | Self::Name => ("[A-Za-z0-9][A-Za-z0-9_-]*", "letters, digits, `-` and `_`, starting with a letter or digit"),
            Self::CountOrPercent => (r"\d{1,3}%?", "a number, or a percentage such as 25%"),
            Self::DatabaseName => (r"[A-Za-z_][\w-]{0,62}", "up to 63 letters, digits, `_` and `-`, starting with a letter or `_`"),
            Self::Domain => (concat!("(", dns_label!(), r"\.)*", dns_label!()), "a domain such as shop.example.com, in its xn-- form if it is not ASCII"),
            Self::Duration => (r"(\d{1,6}(\.\d+)?(ms|s|m|h))+", "a number with a unit, such as 30s, 5m or 1h30m"),
            Self::Email => (r"[^\s@]+@[^\s@]+\.[^\s@]+", "an address such as platform@example.com"),
            Self::EndpointService => (r"[a-z0-9][a-z0-9.-]{0,59}", "a service such as sts or ecr.api"),
            Self::ExportPath => ("[A-Za-z][A-Za-z0-9-]{0,79}", "up to 80 letters, digits and `-`, starting with a letter"),
            Self::ExternalId => (r"[\w+=,.@:/-]{2,}", "2 or more letters, digits and `_ + = , . @ : / -`"),
            Self::File => (".+", "a file's path"),
            Self::Flag => (r"--[A-Za-z0-9][\w.-]*(=.*)?", "a flag as --name or --name=value"),
            Self::GitBranch => (r"[^\s~^:?*\[\\]+", "a branch's name, such as main"),
            Self::GitPath => (r"[^\\]+", "a folder within the repository, such as clusters/shop"),
            Self::GitUrl => (r"(https://|ssh://([\w.-]+@)?)[\w.-]+(:\d{1,5})?/[^\s?#@]+", "a URL without a password, such as https://git.example.com/team/platform.git or ssh://git@git.example.com/team/platform.git"),
            Self::GithubTeam => (r"[\w.-]+/[\w.-]+", "an organisation and a team, such as example-org/platform"),
            Self::Guid => ("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "an id such as 11111111-2222-3333-4444-555555555555"),
            Self::HostName => (concat!(r"(\*\.)?(", dns_label!(), r"\.)+", dns_label!()), "a name such as app.example.com or *.example.com"),
            Self::HostedZoneId => ("[A-Z0-9]{1,32}", "a hosted zone id such as Z0123456789ABCDEFGHIJ"),
            Self::IamPath => ("/([!-~]+/)?", "a path such as /platform/, without spaces"),
            Self::Image => (r"[A-Za-z0-9][\w.:/-]*(@sha256:[0-9a-f]{64})?", "an image such as registry.example.com/name:tag"),
            Self::ImageTag => (r"\w[\w.-]{0,127}", "a tag such as v1.2.3"),
            Self::InstanceType => (r"[a-z][a-z0-9-]*\.[a-z0-9-]+", "an instance type such as m6i.large"),
            Self::IpAddress => (r"[\d.]+", "an IPv4 address such as 10.0.0.10"),
            Self::IssuerUrl => (r"https://[^\s/?#@]+(/[^\s?#]*)?", "an https URL without a query or password, such as https://login.example.com"),
            Self::KmsKeyArn => (r"arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+", "a key's ARN, such as arn:aws:kms:REGION:ACCOUNT:key/ID, not an alias"),
            Self::KubernetesVersion => (r"1\.[1-9]\d{0,2}(\.\d{1,3})?", "a version such as 1.35 or 1.35.2"),
            Self::LabelKey | Self::MetadataKey => (label_key!(), "a Kubernetes label key such as team or example.com/team"),
            Self::LabelName => (label_name!(), "letters, digits, `.`, `_` and `-`, starting and ending with a letter or digit"),
            Self::LabelValue => (concat!("(", label_name!(), ")?"), "letters, digits, `.`, `_` and `-`, starting and ending with a letter or digit, or nothing"),
            Self::LdapUrl => (r"ldaps?://[^\s/?#@]+(/.*)?", "a URL such as ldaps://ldap.example.com/ou=people,dc=example,dc=com?uid"),
            Self::LogSource => (r"[\w. -]+(:[\w.-]+)?", "a name such as api"),
            Self::Login => (r"[A-Za-z]\w{0,31}", "up to 32 letters, digits and `_`, starting with a letter"),
            Self::MinorVersion => (r"1\.[1-9]\d{0,2}", "a minor version such as 1.36, without the patch number"),
            Self::Mirror => (r"[\w-][\w.-]*(:\d{1,5})?(/[a-z0-9._-]+)*", "a registry without https://, such as registry.example.com/mirror"),
            Self::Namespace => (dns_label!(), "up to 63 lowercase letters, digits and `-`"),
            Self::NamespacePattern => (concat!(dns_label!(), r"|[a-z0-9][a-z0-9-]{0,61}\*"), "a namespace such as shop, or the start of several, such as dev-*"),
            Self::ObjectName => (concat!("(", dns_label!(), r"\.)*", dns_label!()), "lowercase letters, digits, `-` and `.`"),
            Self::OcmId => (r"[\w-]{1,64}", "an id as the `rosa` command lists it"),
            Self::OpenshiftVersion => (r"[4-9]\.\d{1,3}(\.\d{1,3}(-[a-z0-9.]+)?)?", "a version such as 4.20 or 4.20.3"),
            Self::OwnerId => (r"[\w.:/-]+", "letters, digits and `. : / _ -`"),
            Self::Parameter => (r"[a-z][a-z0-9_.]*", "a parameter's name, such as max_connections"),
            Self::Patch => (".+", "keys with values, as in {spec: {replicas: 3}}"),
            Self::PolicyArn => (r"arn:aws[a-z-]*:iam::(\d{12}|aws):policy/[!-~]+", "a policy's ARN, such as arn:aws:iam::ACCOUNT:policy/NAME"),
            Self::PoolName => ("[a-z][a-z0-9]{0,11}", "up to 12 lowercase letters and digits, starting with a letter"),
            Self::Ports => (r"\d{1,5}(-\d{1,5})?", "a port such as 443, or a range such as 8000-8100"),
            Self::PostgresSize => (r"(B|GP|MO)_Standard_\w+", "a tier and a size, such as GP_Standard_D4s_v3 or B_Standard_B1ms"),
            Self::Price => (r"\d{1,4}(\.\d{1,6})?", "an amount such as 0.25"),
            Self::PrincipalArn => (r"arn:aws[a-z-]*:iam::\d{12}:(root|(role|user)/[!-~]+)", "a role's or user's IAM ARN, such as arn:aws:iam::ACCOUNT:role/NAME, not an assumed-role ARN"),
            Self::ProxyException => (r"\.?[\w-]+(\.[\w-]+)*(/\d{1,2})?", "a domain, an address or a range"),
            Self::ProxyUrl => (r"https?://[\w.-]+(:\d{1,5})?", "a URL without a path or password, such as http://10.0.0.10:3128"),
            Self::Quantity => (r"\d{1,12}(\.\d{1,3})?(m|k|M|G|Ki|Mi|Gi)?", "an amount such as 100m, 0.5 or 128Mi"),
            Self::Registry => (r"(\*\.)?[\w-][\w.-]*(:\d{1,5})?(/[\w./-]+)?", "a registry such as quay.io, quay.io/team or *.example.com"),
            Self::RegistryName => ("[a-z0-9]{5,50}", "5 to 50 letters and digits"),
            Self::ReservationId => ("cr-[0-9a-f]{8,17}", "a reservation id such as cr-0a1b2c3d4e5f6a7b8"),
            Self::RoleArn => (r"arn:aws[a-z-]*:iam::\d{12}:role/[!-~]+", "a role's ARN, such as arn:aws:iam::ACCOUNT:role/NAME"),
            Self::RoleName => (r"[A-Za-z0-9][\w.:-]*", "a cluster role's name, such as cluster-admin, admin, edit or view"),
            Self::RolePrefix => (r"[\w+=,.@-]+", "letters, digits and `_ + = , . @ -`"),
            Self::Secret => (".+", "a reference to a secret"),
            Self::SecurityGroupId => ("sg-[0-9a-f]{8,17}", "a security group id such as sg-0a1b2c3d4e5f6a7b8"),
            Self::Service => (concat!(dns_label!(), "/", dns_label!()), "a namespace and a Service, such as git/forge"),
            Self::Sha256 => ("[0-9a-f]{64}", "the 64 hexadecimal digits of a SHA-256 checksum"),
            Self::ShortLabel => ("[a-z]([a-z0-9-]*[a-z0-9])?", "lowercase letters, digits and `-`, starting with a letter and not ending in `-`"),
            Self::SshKey => (r"ssh-(rsa|ed25519) [A-Za-z0-9+/]+=*( .*)?", "the one line of a public key's .pub file"),
            Self::SubjectPrefix => (r"\S+", "a prefix without spaces, such as corp:"),
            Self::SubnetId => ("subnet-[0-9a-f]{8,17}", "a subnet id such as subnet-0a1b2c3d4e5f6a7b8"),
            Self::TagKey => (".+", "a tag key"),
            Self::TagValue => (".*", "a tag value"),
            Self::Taint => (concat!(label_key!(), "(=", label_name!(), ")?:(NoSchedule|PreferNoSchedule|NoExecute)"), "key=value:Effect, where Effect is NoSchedule, PreferNoSchedule or NoExecute"),
            Self::Url => (r"https?://[^\s/?#@]+/[^\s?#]*", "a URL without a query or password, such as https://example.com/file.yaml"),
            Self::UserName => (r"[^\s/:%]*[^\s/:%.~][^\s/:%]*", "a name without spaces, `/`, `:` or `%`"),
            Self::UtcOffset => (r"[+-](0\d|1[0-4]):[0-5]\d", "an offset with its sign, such as +01:00 or -05:00"),
            Self::Variable => (r"[A-Za-z_]\w*", "an environment variable's name"),
            Self::VmSize => (r"Standard_[\w-]+", "a size such as Standard_D4s_v5"),
            Self::Word => (r"\S+", "a name without spaces"),
        }
    }

    fn matches(self, text: &str) -> bool {
        static COMPILED: LazyLock<Mutex<HashMap<Format, Option<Regex>>>> =
            LazyLock::new(Mutex::default);
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        let whole = || Regex::new(&format!("^(?:{})$", self.rule().0)).ok();
        compiled.entry(self).or_insert_with(whole).as_ref().is_some_and(|re| re.is_match(text))
    }

    /// The checks that a pattern cannot express.
    fn objection(self, text: &str) -> Option<String> {
        let lower = text.to_lowercase();
        let advice = match self {
            Self::Cidr => match text.parse::<Ipv4Net>() {
                Ok(range) if range == range.trunc() => return None,
                Ok(range) => {
                    return Some(format!("write the range's network address: {}", range.trunc()));
                }
                Err(_) => return Some(format!("write {}", self.rule().1)),
            },
            Self::IpAddress if text.parse::<std::net::Ipv4Addr>().is_err() => {
                return Some(format!("write {}", self.rule().1));
            }
            Self::Ports if text.split('-').any(|port| port.parse::<u16>().is_err()) => {
                "use ports up to 65535"
            }
            Self::TagKey if lower.starts_with("aws:") || lower.starts_with("keelup:") => {
                "choose a key that does not start with `aws:` or `keelup:`, which are reserved"
            }
            Self::EndpointService if text.starts_with("com.amazonaws.") => {
                "write only what follows the region, such as sts or ecr.api"
            }
            Self::GitPath if text.split('/').any(|it| it == "..") => "write the path without `..`",
            Self::SubjectPrefix if text.contains("system:") => {
                "choose a prefix without `system:`, which Kubernetes reserves"
            }
            Self::PrincipalArn if text.contains(":role/aws-service-role/") => {
                "name another role: a service-linked one cannot be given access"
            }
            _ => return None,
        };
        Some(advice.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmless_differences_in_spelling_are_tidied() {
        for (format, typed, clean) in [
            (Format::Domain, " Shop.Example.COM. ", "shop.example.com"),
            (Format::AwsRegion, "US-East-1", "us-east-1"),
            (Format::AwsRegion, "eusc-de-east-1", "eusc-de-east-1"),
            (Format::AwsAccount, "0111-2222-3333", "011122223333"),
            (Format::AzureLocation, "(US) East\u{a0}US 2", "eastus2"),
            (Format::GitUrl, "git@example.com:a/b.git", "ssh://git@example.com/a/b.git"),
            (Format::GitPath, "./clusters/shop/", "clusters/shop"),
            (Format::ClockTime, "2:30", "02:30"),
            (Format::MinorVersion, "v1.30", "1.30"),
            (Format::IamPath, "platform/eks", "/platform/eks/"),
            (Format::HostedZoneId, "/hostedzone/Z123", "Z123"),
            (Format::Taint, "gpu=true:NO_SCHEDULE", "gpu=true:NoSchedule"),
            (Format::Taint, "example.com/gpu=:noexecute", "example.com/gpu:NoExecute"),
        ] {
            assert_eq!(format.clean(typed).as_deref(), Ok(clean));
        }
    }

    #[test]
    fn wrong_text_gets_advice() {
        for (format, typed, advice) in [
            (Format::Domain, "not a domain", "shop.example.com"),
            (Format::Cidr, "10.0.0.5/16", "10.0.0.0/16"),
            (Format::Cidr, "10.0.0.0/33", "IPv4 range"),
            (Format::ClockTime, ":30", "23:59"),
            (Format::MinorVersion, "1.36.2", "patch"),
            (Format::Any, "a\u{1b}[2Jb", "control"),
            (Format::TagKey, "AWS:owner", "reserved"),
            (Format::IssuerUrl, "http://login.example.com", "https"),
            (Format::PrincipalArn, "arn:aws:sts::111122223333:assumed-role/a/b", "assumed-role"),
        ] {
            let error = format.clean(typed).unwrap_err();
            assert!(error.contains(advice), "{typed}: {error}");
        }
    }
}
