//! Who may use the cluster: access entries, identity mappings and OpenID providers. A grant that
//! has no equivalent is left out, and never widened.

use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::{Draft, entry_name};

const CLUSTER_ADMIN: &str = "AmazonEKSClusterAdminPolicy";
const ROLES: [(&str, &str); 4] = [
    ("AmazonEKSViewPolicy", "view"),
    ("AmazonEKSEditPolicy", "edit"),
    ("AmazonEKSAdminPolicy", "admin"),
    // Only within namespaces.
    (CLUSTER_ADMIN, "admin"),
];
const NO_GROUPS: &str =
    "keelup puts principals in no Kubernetes groups, so this one lacks the groups' roles";

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let from = config.get("accessConfig");
    if !from.get("authenticationMode").is("API") {
        let effect = "the cluster has access entries only, and ignores the aws-auth ConfigMap";
        from.lose_all(&[("authenticationMode", effect)]);
    }
    let (entries, mut admins) = (from.get("accessEntries").items(), Vec::new());
    for entry in &entries {
        if !entry.get("type").is_given() || entry.get("type").is("STANDARD") {
            admins.extend(access_entry(entry, &eks.child("access"), draft));
        } else {
            entry.leave(
                "is for nodes or a service, and keelup admits only the nodes of its own pools",
            );
        }
    }
    admins.extend(config.get("iamIdentityMappings").items().iter().filter_map(mapping));
    if let Some(first) = admins.first() {
        draft.put(
            first,
            &eks.child("admins"),
            Vec::from_iter(admins.iter().filter_map(Entry::value)),
        );
    }
    let creator = from.get("bootstrapClusterCreatorAdminPermissions");
    if !creator.is("true") {
        draft.copy(&creator, &eks.child("creator_access"));
    }
    if creator.is("false") && admins.is_empty() {
        draft.ask(&creator, &eks.child("admins"), "the ARN of an administrator");
        let text =
            "whoever applies gives up their access, and the file names no other administrator";
        draft.hold(&creator, &eks.child("admins"), text);
    }
    config.get("identityProviders").items().iter().for_each(|it| identity_provider(it, draft));
}

/// Returns the principal if it gets full access.
fn access_entry<'a>(entry: &Entry<'a>, to: &KeyPath, draft: &mut Draft) -> Option<Entry<'a>> {
    let (principal, grants) = (entry.get("principalARN"), entry.get("accessPolicies").items());
    let name =
        entry_name(principal.text().and_then(|it| it.rsplit('/').next()).unwrap_or_default());
    let policy_of = |grant: &Entry<'a>| grant.get("policyARN").text()?.rsplit('/').next();
    let is_everywhere = |grant: &Entry<'_>| grant.get("accessScope.type").is("cluster");
    entry.leave_all(&[(
        "kubernetesUsername",
        "has no equivalent: EKS names the user after its ARN",
    )]);
    if grants.iter().any(|it| policy_of(it) == Some(CLUSTER_ADMIN) && is_everywhere(it)) {
        grants.iter().for_each(Entry::accept);
        entry.get("kubernetesGroups").accept();
        return Some(principal);
    }
    entry.lose_all(&[("kubernetesGroups", NO_GROUPS)]);
    for grant in &grants {
        let (policy, namespaces) = (policy_of(grant), grant.get("accessScope.namespaces"));
        let Some((_, role)) = ROLES.iter().find(|it| Some(it.0) == policy) else {
            grant.accept();
            let text = "keelup grants only the view, edit, admin and cluster admin policies, so the principal lacks this one";
            draft.note(Topic::Check, grant, text);
            continue;
        };
        let is_limited = grant.get("accessScope.type").is("namespace") && namespaces.is_given();
        if !is_limited && !is_everywhere(grant) {
            grant.refuse("a policy for the cluster, or for a list of namespaces");
            continue;
        }
        let key = draft.add(grant, to, &format!("{}-{role}", &name[..name.len().min(30)]));
        draft.copy(&principal, &key.child("principal"));
        draft.put(grant, &key.child("role"), *role);
        if is_limited {
            draft.copy(&namespaces, &key.child("namespaces"));
        }
        if policy == Some(CLUSTER_ADMIN) {
            draft.note(
                Topic::Check,
                grant,
                "becomes `admin` in these namespaces, which may do less",
            );
        }
    }
    None
}

/// Returns the principal if it gets full access.
fn mapping<'a>(from: &Entry<'a>) -> Option<Entry<'a>> {
    if !from.get("groups").texts().contains(&"system:masters") {
        from.leave("has no equivalent, so it gets no access; target.eks.access can give it a role");
        return None;
    }
    from.leave_rest(&["username", "noduplicate"], "is not needed for an access entry");
    Some(from.get("arn"))
}

fn identity_provider(from: &Entry<'_>, draft: &mut Draft) {
    from.implied(&[("type", "oidc")]);
    let name = from.get("name").text().unwrap_or("oidc");
    let to = draft.add(from, &KeyPath::dotted("identity.providers"), name).child("openid");
    draft.copy_all(
        from,
        &to,
        &[
            ("issuerURL", "issuer"),
            ("clientID", "client_id"),
            ("usernameClaim", "username_claim"),
            ("usernamePrefix", "username_prefix"),
            ("groupsClaim", "groups_claim"),
            ("groupsPrefix", "groups_prefix"),
            ("requiredClaims", "required_claims"),
        ],
    );
    if !from.get("groupsPrefix").is_given() {
        let text = "its groups get the prefix `oidc:`, which your role bindings must have too";
        draft.note(Topic::Check, from, text);
    }
}
