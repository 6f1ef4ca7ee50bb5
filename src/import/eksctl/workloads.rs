//! eksctl's IAM service accounts and pod identity associations, which become workload identities.

use super::addons::{self, EBS_DRIVER, EFS_DRIVER};
use super::policies::{NO_SESSION_POLICY, Rights};
use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::{Draft, entry_name};

/// The service accounts of drivers that keelup installs as managed add-ons, with their roles.
const DRIVERS: [(&str, &str); 2] =
    [("ebs-csi-controller-sa", EBS_DRIVER), ("efs-csi-controller-sa", EFS_DRIVER)];

const LOST: &[(&str, &str)] = &[
    ("roleName", "keelup names the role itself, so policies that name this one must change"),
    ("roleOnly", "keelup also creates the service account if it does not exist"),
    ("subjectPattern", "only this one service account can assume the role"),
    (
        "targetRoleARN",
        "the pods get their own role's credentials, and must assume this one themselves",
    ),
];

pub struct Account<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let oidc = config.get("iam.withOIDC");
    if oidc.is_on() {
        draft.put(&oidc, &eks.join("iam.oidc_provider"), true);
    }
    for from in config.get("iam.serviceAccounts").items() {
        let names = [from.get("metadata.namespace"), from.get("metadata.name")];
        identity(&Rights::of_service_account(config, &from), &names, "irsa", eks, draft);
    }
    for from in config.get("iam.podIdentityAssociations").items() {
        from.get("createServiceAccount").flag();
        let names = [from.get("namespace"), from.get("serviceAccountName")];
        identity(&Rights::of_association(config, &from), &names, "pod-identity", eks, draft);
    }
}

fn identity(
    rights: &Rights<'_>,
    names: &[Entry<'_>; 2],
    mechanism: &str,
    eks: &KeyPath,
    draft: &mut Draft,
) {
    let from = &rights.owner;
    let Some(name) = names[1].text() else { return from.refuse("a service account with a name") };
    let account = Account { namespace: names[0].text().unwrap_or("default"), name };
    if let Some(text) = replace_with_own(&account, rights, eks, draft) {
        from.accept();
        return draft.note(Topic::Check, from, text);
    }
    let document = rights.document();
    if rights.role.is_given() || (document.is_none() && rights.managed.is_empty()) {
        from.accept();
        let text = format!(
            "keelup cannot attach an existing role or create an empty one, so {name} gets no \
             identity; list its policies under workload_identities"
        );
        return draft.note(Topic::Check, from, text);
    }
    let to = add(from, &account, draft);
    if !rights.managed.is_empty() {
        draft.put(from, &to.child("policies"), rights.managed.clone());
    }
    draft.put_some(from, &to.child("policy_document"), document);
    draft.put(from, &to.child("identity"), mechanism);
    from.lose_all(LOST);
    from.leave_all(&[("tags", "has no equivalent: the role gets the cluster's tags")]);
    draft.hold_if_wanted(&from.get("policy"), &to.child("identity"), NO_SESSION_POLICY);
}

/// Starts the identity of a service account.
pub fn add(from: &Entry<'_>, account: &Account<'_>, draft: &mut Draft) -> KeyPath {
    let to = draft.add(from, &KeyPath::dotted("workload_identities"), &entry_name(account.name));
    draft.put(from, &to.child("namespace"), account.namespace);
    draft.put(from, &to.child("service_account"), account.name);
    to
}

/// Turns on keelup's own installation of what the account is for, if it has one, and says so.
fn replace_with_own(
    account: &Account<'_>,
    rights: &Rights<'_>,
    eks: &KeyPath,
    draft: &mut Draft,
) -> Option<String> {
    if account.name == "cluster-autoscaler" {
        draft.put(&rights.owner, &eks.child("autoscaler"), true);
        return Some(
            "keelup runs cluster-autoscaler with a role of its own, so do not install it again"
                .to_owned(),
        );
    }
    if account.namespace != "kube-system" {
        return None;
    }
    if account.name == "aws-node" {
        return Some("the VPC CNI uses the nodes' role instead, which has its policy".to_owned());
    }
    let (_, addon) = DRIVERS.iter().find(|it| it.0 == account.name)?;
    let to = addons::install(&rights.owner, addon, eks, draft);
    addons::grant(std::slice::from_ref(rights), addon, &to.child("policies"), draft);
    Some(format!(
        "keelup installs the add-on {addon} with a role of its own, so do not install it again"
    ))
}
