//! Tags, and the list of everything in EKS that can carry them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{
    cluster::Cluster,
    protocol::{Answer, input, require},
};
use crate::aws::{AwsError, Item, request::Request};

pub type Tags = BTreeMap<String, String>;

struct Tagged<'a> {
    kind: &'static str,
    arn: &'a str,
    name: String,
    tags: &'a mut Tags,
    /// EKS created it implicitly, and deletes it with its owner.
    is_automatic: bool,
}

pub fn check(tags: &Tags) -> Answer<()> {
    require(tags.len() <= 50, "A resource can have at most 50 tags.")?;
    for (key, value) in tags {
        let fits = (1..=128).contains(&key.chars().count()) && value.chars().count() <= 256;
        require(fits, format!("The tag {key} exceeds the maximum length."))?;
        require(!key.to_lowercase().starts_with("aws:"), "Tag keys must not start with 'aws:'.")?;
    }
    Ok(())
}

fn tagged(cluster: &mut Cluster) -> Vec<Tagged<'_>> {
    let mut all = Vec::new();
    let mut add = |kind, arn, name: &str, tags, is_automatic| {
        all.push(Tagged { kind, arn, name: name.to_owned(), tags, is_automatic });
    };
    add("cluster", &cluster.arn, &cluster.name, &mut cluster.tags, false);
    for (name, group) in &mut cluster.node_groups {
        add("nodegroup", &group.arn, name, &mut group.tags, false);
    }
    for (name, addon) in &mut cluster.addons {
        add("addon", &addon.arn, name, &mut addon.tags, false);
    }
    for (principal, entry) in &mut cluster.access_entries {
        add("access-entry", &entry.arn, principal, &mut entry.tags, entry.is_automatic);
    }
    for it in &mut cluster.associations {
        let name = format!("{}/{}", it.namespace, it.service_account);
        add("podidentityassociation", &it.arn, &name, &mut it.tags, it.owner_arn.is_some());
    }
    if let Some(provider) = &mut cluster.identity_provider {
        let name = &provider.oidc.identity_provider_config_name;
        add("identityproviderconfig", &provider.arn, name, &mut provider.tags, false);
    }
    all
}

pub fn inventory(cluster: &mut Cluster) -> Vec<Item> {
    let asked_for = tagged(cluster).into_iter().filter(|it| !it.is_automatic);
    let item = |it: Tagged| Item {
        kind: format!("eks:{}", it.kind),
        id: it.arn.to_owned(),
        name: it.name,
        tags: it.tags.clone(),
    };
    asked_for.map(item).collect()
}

pub fn serve(clusters: Vec<&mut Cluster>, request: &Request) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        tags: Tags,
    }
    // These three actions have error codes of their own.
    let bad_request = |error: AwsError| AwsError::new(400, "BadRequestException", error.message);
    let arn = request.path_parameter(0);
    let Some(Tagged { tags, .. }) = clusters.into_iter().flat_map(tagged).find(|it| it.arn == arn)
    else {
        return Err(AwsError::new(404, "NotFoundException", format!("{arn} was not found.")));
    };
    match request.action.as_str() {
        "TagResource" => {
            let mut merged = tags.clone();
            let added = input::<Input>(request).map_err(bad_request)?.tags;
            require(!added.is_empty(), "Tags must not be empty.").map_err(bad_request)?;
            merged.extend(added);
            check(&merged).map_err(bad_request)?;
            *tags = merged;
        }
        "UntagResource" => {
            let keys = request.query_values("tagKeys");
            require(!keys.is_empty(), "Tag keys must not be empty.").map_err(bad_request)?;
            tags.retain(|key, _| !keys.contains(key));
        }
        _ => return Ok(json!({"tags": tags})),
    }
    Ok(json!({}))
}
