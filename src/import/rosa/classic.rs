//! Variables of `terraform-redhat/rosa-classic/rhcs`, which shares most of them with the HCP module.
//! Wrappers of the HCP module use some of the others too.

use crate::answers::KeyPath;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

/// Those that the HCP module does not have, as of July 2026.
const OWN_VARIABLES: &str = include_str!("classic_variables.txt");
/// With these, a wrapper of both modules chooses one.
const HOSTED_FLAGS: [&str; 2] = ["hosted_control_plane", "hcp"];

const POOL: &[(&str, &str)] = &[
    ("machine_type", "instance_type"),
    ("use_spot_instances", "spot"),
    ("max_spot_price", "spot_max_price"),
    ("disk_size", "disk_gib"),
    ("aws_additional_security_group_ids", "security_groups"),
];

pub fn variables_in<'a>(vars: &Entry<'a>) -> Vec<(&'a str, Entry<'a>)> {
    let is_own =
        |name: &str| OWN_VARIABLES.split_whitespace().any(|it| it.eq_ignore_ascii_case(name));
    vars.entries().into_iter().filter(|it| is_own(it.0)).collect()
}

/// The variable that suggests that the file is for ROSA Classic.
pub fn sign<'a>(vars: &Entry<'a>) -> Option<Entry<'a>> {
    match HOSTED_FLAGS.map(|name| vars.get(name)).into_iter().find(Entry::is_given) {
        Some(choice) => (!choice.is_on()).then_some(choice),
        None => variables_in(vars).into_iter().map(|it| it.1).next(),
    }
}

pub fn convert(vars: &Entry<'_>, rosa: &KeyPath, draft: &mut Draft) {
    if let Some(sign) = sign(vars) {
        let text = "suggests that the file is for ROSA Classic, which keelup does not build. \
                    The cluster gets a hosted control plane instead: that runs in Red Hat's \
                    account, has an hourly fee, and needs account roles of its own";
        draft.hold(&sign, &rosa.child("billing_account"), text);
    }
    sizes(vars, &rosa.child("workers"), draft);
    if !vars.get("autoscaling_enabled").is("true") {
        draft.copy(&vars.get("replicas"), &rosa.join("workers.min"));
    }
    draft.hold_if_wanted(
        &vars.get("fips"),
        &rosa.join("encryption.etcd_key_arn"),
        "keelup has no FIPS mode for ROSA, so the cluster runs without it",
    );
}

pub fn pool(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    draft.copy_all(from, to, POOL);
    sizes(from, to, draft);
    let effect = "the pool is in the cluster's first zone, unless you set its `zone` or `subnet`";
    from.lose_all(&[("multi_availability_zone", effect), ("availability_zone", effect)]);
}

fn sizes(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    if from.get("autoscaling_enabled").is_on() {
        draft.copy_all(from, to, &[("min_replicas", "min"), ("max_replicas", "max")]);
        from.get("replicas").leave("has no effect with autoscaling");
    } else {
        let why = "has no effect without `autoscaling_enabled`";
        from.lose_all(&[("min_replicas", why), ("max_replicas", why)]);
    }
}

pub fn report_rest(vars: &Entry<'_>) {
    const WHY: &str = "is a variable of the ROSA Classic module, and does not carry over";
    for (name, _) in variables_in(vars).into_iter().filter(|it| !it.1.is_used()) {
        vars.lose_all(&[(name, WHY)]);
    }
}
