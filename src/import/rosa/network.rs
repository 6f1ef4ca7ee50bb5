//! The ROSA module's region, endpoints and subnets.

use crate::answers::{Format, KeyPath};
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

/// What the Classic module and wrappers call the module's `private`.
const PRIVATE_ALIASES: [&str; 4] =
    ["aws_private_link", "enable_private_link", "private_cluster", "private_link"];

pub fn convert(vars: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    let zones = vars.get("aws_availability_zones");
    let zones = if zones.is_given() { zones } else { vars.get("availability_zones") };
    region(vars, &zones, &rosa.child("region"), draft);
    let is_all_private = endpoint(vars, &rosa.child("endpoint"), draft);

    let (subnets, to) = (vars.get("aws_subnet_ids"), rosa.child("network"));
    if !subnets.is_given() {
        let text =
            "there are none, so keelup creates a VPC, with internet egress through a NAT gateway";
        draft.note(Topic::Check, &subnets, text);
        draft.copy(&vars.get("machine_cidr"), &to.child("cidr"));
        return new_zones(vars, &zones, rosa, draft);
    }
    draft.copy(&vars.get("machine_cidr"), &to.child("machine_cidr"));
    for needless in [zones, vars.get("multi_az")] {
        if needless.value().is_some() {
            draft.note(
                Topic::LeftOut,
                &needless,
                "is not needed, since the subnets have their zones",
            );
        }
    }
    if is_all_private {
        return draft.copy(&subnets, &to.join("subnets.private"));
    }
    // The module takes both kinds in one list, and only AWS can tell them apart.
    for tier in ["private", "public"] {
        let what = format!("the {tier} ones of {}", subnets.texts().join(" "));
        draft.ask(&subnets, &to.child("subnets").child(tier), &what);
    }
}

/// The module takes its region from the AWS provider, so the variables may only hint at it.
fn region(vars: &Entry<'_>, zones: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    for name in ["aws_region", "cloud_region", "region"] {
        draft.copy(&vars.get(name), to);
    }
    let of_zone =
        zones.peek()[0].as_str().map(|it| it.trim_end_matches(char::is_alphabetic).to_owned());
    let of_key = |name| {
        let key = vars.get(name);
        let region = key.peek().as_str().and_then(|arn| arn.split(':').nth(3)).map(str::to_owned);
        (key, region)
    };
    for (from, hint) in
        [(zones.clone(), of_zone), of_key("kms_key_arn"), of_key("etcd_kms_key_arn")]
    {
        if draft.document.get(to).is_none() {
            draft.put_some(&from, to, hint.and_then(|it| Format::AwsRegion.clean(&it).ok()));
        }
    }
}

/// Returns whether both the API and the router are private.
fn endpoint(vars: &Entry<'_>, to: &KeyPath, draft: &mut Draft) -> bool {
    let (access, mut is_private) = (to.child("access"), false);
    for name in std::iter::once("private").chain(PRIVATE_ALIASES) {
        let from = vars.get(name);
        if from.is_on() {
            is_private = true;
            draft.put(&from, &access, "private");
            if name != "private" {
                draft.note(
                    Topic::Check,
                    &from,
                    "is taken for the module's `private`, so the API is private",
                );
            }
        }
        draft.hold_if_invalid(&from, &access, "the API is public");
    }
    let listening = vars.get("default_ingress_listening_method");
    let router = listening.translate(&[("internal", "private"), ("external", "public")]);
    draft.put_some(&listening, &to.child("router"), router);
    if router.is_none() {
        let text = "is neither internal nor external, so the router is as public as the API";
        draft.hold_if_wanted(&listening, &to.child("router"), text);
    }
    is_private && router != Some("public")
}

fn new_zones(vars: &Entry<'_>, names: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    let (to, several) = (rosa.child("network"), vars.get("multi_az"));
    let is_spread = several.flag();
    if names.is_given() {
        draft.put(names, &to.child("zones"), names.items().len());
        return draft.copy(names, &to.child("zone_names"));
    }
    if let Some(is_spread) = is_spread {
        return draft.put(&several, &to.child("zones"), if is_spread { 3 } else { 1 });
    }
    // Every zone gets the same number of workers.
    let sizes =
        ["workers.min", "workers.max"].map(|key| draft.document.get(&rosa.join(key))?.as_u64());
    let divides = |zones: &u64| sizes.iter().flatten().all(|size| size % zones == 0);
    let count = [3, 2].into_iter().find(divides).unwrap_or(1);
    if count != 3 {
        draft.assume(&to.child("zones"), count);
        let text = format!(
            "there are none, so the number of zones is {count}, which the workers divide into"
        );
        draft.note(Topic::Check, names, text);
    }
}
