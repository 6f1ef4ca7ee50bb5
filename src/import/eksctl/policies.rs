//! The IAM rights that eksctl gives a role, including those that it knows by name.

use serde_json::{Value, json};

use crate::answers::yaml;
use crate::import::definition::Entry;
use crate::providers::aws::Partition;

/// The statements of each name under `wellKnownPolicies` that is not a managed policy.
const STATEMENTS: &str = include_str!("policies.yaml");
pub const NO_SESSION_POLICY: &str =
    "keelup sets no session policy, so the pods get all of the role's rights";
pub const IMAGE_BUILDER: &str = "AmazonEC2ContainerRegistryPowerUser";
const MANAGED: [(&str, &str); 2] = [
    ("imageBuilder", IMAGE_BUILDER),
    ("ebsCSIController", "service-role/AmazonEBSCSIDriverPolicy"),
];

/// What a service account, a pod identity association or an add-on may do in AWS.
pub struct Rights<'a> {
    pub owner: Entry<'a>,
    pub managed: Vec<String>,
    /// Those of the well-known policies.
    pub statements: Vec<Value>,
    pub inline: Entry<'a>,
    /// An existing role, which takes the place of all the rest.
    pub role: Entry<'a>,
}

impl<'a> Rights<'a> {
    pub fn of_service_account(config: &Entry<'_>, from: &Entry<'a>) -> Self {
        Self::read(config, from, ["attachPolicyARNs", "attachPolicy", "attachRoleARN"])
    }

    pub fn of_association(config: &Entry<'_>, from: &Entry<'a>) -> Self {
        Self::read(config, from, ["permissionPolicyARNs", "permissionPolicy", "roleARN"])
    }

    fn read(config: &Entry<'_>, from: &Entry<'a>, keys: [&str; 3]) -> Self {
        let [listed, inline, role] = keys.map(|key| from.get(key));
        let (known, partition) = (from.get("wellKnownPolicies"), partition(config));
        let named = MANAGED.iter().filter(|it| known.get(it.0).is_on());
        let managed = listed.texts().into_iter().map(str::to_owned);
        let managed = managed.chain(named.map(|it| partition.managed_policy(it.1))).collect();
        let statements = statements(config, |name| known.get(name).is_on());
        Self { owner: from.clone(), managed, statements, inline, role }
    }

    /// The inline policy and the well-known ones as one document.
    pub fn document(&self) -> Option<String> {
        let own = self.inline.get("Statement").items().iter().map(Entry::peek).collect();
        self.inline.accept();
        document([own, self.statements.clone()].concat())
    }
}

pub fn partition(config: &Entry<'_>) -> Partition {
    Partition::of_region(&super::region(config))
}

/// The statements of the well-known policies that `is_wanted` picks by name.
pub fn statements(config: &Entry<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Value> {
    let text = STATEMENTS.replace("arn:aws:", &format!("arn:{}:", partition(config).name));
    let all = yaml::from_str(&text).unwrap_or_default();
    let wanted = all.as_object().into_iter().flatten().filter(|it| is_wanted(it.0));
    let allow = |statement: &Value| {
        let mut whole = json!({"Effect": "Allow", "Action": [], "Resource": "*"});
        for (key, value) in statement.as_object().into_iter().flatten() {
            whole[key] = value.clone();
        }
        whole
    };
    wanted.flat_map(|it| it.1.as_array()).flatten().map(allow).collect()
}

/// As text, in which a condition key is not taken for a secret's name and dropped.
pub fn document(statements: Vec<Value>) -> Option<String> {
    (!statements.is_empty())
        .then(|| json!({"Version": "2012-10-17", "Statement": statements}).to_string())
}
