//! The actions of the services that name them by method and path.

use percent_encoding::percent_decode_str;

/// Method, path with `*` for each parameter, and action.
pub type Route = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
pub const EKS: &[Route] = &[
    ("GET",    "access-policies", "ListAccessPolicies"),
    ("GET",    "addons/configuration-schemas", "DescribeAddonConfiguration"),
    ("GET",    "addons/supported-versions", "DescribeAddonVersions"),
    ("GET",    "cluster-versions", "DescribeClusterVersions"),
    ("POST",   "clusters", "CreateCluster"),
    ("GET",    "clusters", "ListClusters"),
    ("GET",    "clusters/*", "DescribeCluster"),
    ("DELETE", "clusters/*", "DeleteCluster"),
    ("POST",   "clusters/*/access-entries", "CreateAccessEntry"),
    ("GET",    "clusters/*/access-entries", "ListAccessEntries"),
    ("GET",    "clusters/*/access-entries/*", "DescribeAccessEntry"),
    ("POST",   "clusters/*/access-entries/*", "UpdateAccessEntry"),
    ("DELETE", "clusters/*/access-entries/*", "DeleteAccessEntry"),
    ("POST",   "clusters/*/access-entries/*/access-policies", "AssociateAccessPolicy"),
    ("GET",    "clusters/*/access-entries/*/access-policies", "ListAssociatedAccessPolicies"),
    ("DELETE", "clusters/*/access-entries/*/access-policies/*", "DisassociateAccessPolicy"),
    ("POST",   "clusters/*/addons", "CreateAddon"),
    ("GET",    "clusters/*/addons", "ListAddons"),
    ("GET",    "clusters/*/addons/*", "DescribeAddon"),
    ("DELETE", "clusters/*/addons/*", "DeleteAddon"),
    ("POST",   "clusters/*/addons/*/update", "UpdateAddon"),
    ("POST",   "clusters/*/encryption-config/associate", "AssociateEncryptionConfig"),
    ("GET",    "clusters/*/fargate-profiles", "ListFargateProfiles"),
    ("GET",    "clusters/*/capabilities", "ListCapabilities"),
    ("GET",    "clusters/*/identity-provider-configs", "ListIdentityProviderConfigs"),
    ("POST",   "clusters/*/identity-provider-configs/associate", "AssociateIdentityProviderConfig"),
    ("POST",   "clusters/*/identity-provider-configs/describe", "DescribeIdentityProviderConfig"),
    ("POST",   "clusters/*/identity-provider-configs/disassociate", "DisassociateIdentityProviderConfig"),
    ("POST",   "clusters/*/insights", "ListInsights"),
    ("GET",    "clusters/*/insights/*", "DescribeInsight"),
    ("POST",   "clusters/*/node-groups", "CreateNodegroup"),
    ("GET",    "clusters/*/node-groups", "ListNodegroups"),
    ("GET",    "clusters/*/node-groups/*", "DescribeNodegroup"),
    ("DELETE", "clusters/*/node-groups/*", "DeleteNodegroup"),
    ("POST",   "clusters/*/node-groups/*/update-config", "UpdateNodegroupConfig"),
    ("POST",   "clusters/*/node-groups/*/update-version", "UpdateNodegroupVersion"),
    ("POST",   "clusters/*/pod-identity-associations", "CreatePodIdentityAssociation"),
    ("GET",    "clusters/*/pod-identity-associations", "ListPodIdentityAssociations"),
    ("GET",    "clusters/*/pod-identity-associations/*", "DescribePodIdentityAssociation"),
    ("POST",   "clusters/*/pod-identity-associations/*", "UpdatePodIdentityAssociation"),
    ("DELETE", "clusters/*/pod-identity-associations/*", "DeletePodIdentityAssociation"),
    ("POST",   "clusters/*/update-config", "UpdateClusterConfig"),
    ("POST",   "clusters/*/updates", "UpdateClusterVersion"),
    ("GET",    "clusters/*/updates", "ListUpdates"),
    ("GET",    "clusters/*/updates/*", "DescribeUpdate"),
    ("GET",    "tags/*", "ListTagsForResource"),
    ("POST",   "tags/*", "TagResource"),
    ("DELETE", "tags/*", "UntagResource"),
];

#[rustfmt::skip]
pub const ROUTE53: &[Route] = &[
    ("GET",    "2013-04-01/change/*", "GetChange"),
    ("POST",   "2013-04-01/hostedzone", "CreateHostedZone"),
    ("GET",    "2013-04-01/hostedzone", "ListHostedZones"),
    ("GET",    "2013-04-01/hostedzone/*", "GetHostedZone"),
    ("POST",   "2013-04-01/hostedzone/*", "UpdateHostedZoneComment"),
    ("DELETE", "2013-04-01/hostedzone/*", "DeleteHostedZone"),
    ("POST",   "2013-04-01/hostedzone/*/associatevpc", "AssociateVPCWithHostedZone"),
    ("POST",   "2013-04-01/hostedzone/*/disassociatevpc", "DisassociateVPCFromHostedZone"),
    ("GET",    "2013-04-01/hostedzone/*/dnssec", "GetDNSSEC"),
    ("POST",   "2013-04-01/hostedzone/*/rrset", "ChangeResourceRecordSets"),
    ("GET",    "2013-04-01/hostedzone/*/rrset", "ListResourceRecordSets"),
    ("GET",    "2013-04-01/hostedzonecount", "GetHostedZoneCount"),
    ("GET",    "2013-04-01/hostedzonesbyname", "ListHostedZonesByName"),
    ("GET",    "2013-04-01/hostedzonesbyvpc", "ListHostedZonesByVPC"),
    ("POST",   "2013-04-01/tags/*", "ListTagsForResources"),
    ("GET",    "2013-04-01/tags/*/*", "ListTagsForResource"),
    ("POST",   "2013-04-01/tags/*/*", "ChangeTagsForResource"),
];

/// The action, and the decoded parameters in its path.
pub fn find(routes: &[Route], method: &str, path: &str) -> Option<(String, Vec<String>)> {
    let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
    routes.iter().find_map(|&(wanted, pattern, action)| {
        if wanted != method || pattern.split('/').count() != segments.len() {
            return None;
        }
        let mut parameters = Vec::new();
        for (expected, &segment) in pattern.split('/').zip(&segments) {
            if expected == "*" {
                parameters.push(percent_decode_str(segment).decode_utf8().ok()?.into_owned());
            } else if expected != segment {
                return None;
            }
        }
        Some((action.to_owned(), parameters))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoded_arn_is_one_parameter() {
        let path = "/clusters/shop/access-entries/arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fa%2Fb";
        let (action, parameters) = find(EKS, "DELETE", path).unwrap();
        assert_eq!(action, "DeleteAccessEntry");
        assert_eq!(parameters, ["shop", "arn:aws:iam::1:role/a/b"]);
        assert!(find(EKS, "PUT", path).is_none());
    }
}
