//! The check that an upgrade changes nothing else.

use crate::addons::addresses::CLUSTER;
use crate::engine::{Action, Entry, FieldChange, Finding, LAST_OPERATION};
use crate::targets::Upgrade;

/// An upgrade is an apply, so it would also make whatever other change the answers hold.
pub(super) fn check(upgrade: Upgrade, entries: &[Entry]) -> Option<Finding> {
    let is_other = |entry: &&Entry| {
        let is_asked = |change: &FieldChange| {
            let field = change.field.to_lowercase();
            let is_allowed = match entry.address.group() {
                // The tags hold keelup's own notes about versions.
                _ if field.starts_with("tags.") => true,
                _ if entry.address.as_str() == CLUSTER => upgrade.control_plane,
                "nodes" => upgrade.pools || upgrade.node_images,
                // An add-on has to suit the control plane's version.
                _ => upgrade.addons || upgrade.control_plane || entry.address.group() == CLUSTER,
            };
            // An upgrade that failed is sent again.
            field == LAST_OPERATION
                || (is_allowed && (field.contains("version") || field.contains("image")))
        };
        entry.action != Action::Update || !entry.fields.0.iter().all(is_asked)
    };
    let changes = entries.iter().filter(|it| it.is_work() && it.action.is_change() && !it.unread);
    let others = Vec::from_iter(changes.filter(is_other).map(|it| it.address.as_str()));
    (upgrade.is_requested() && !others.is_empty()).then(|| {
        let message = format!(
            "the answers also change {}, which this upgrade does not cover",
            others.join(", ")
        );
        Finding::error(
            message,
            "run `keelup apply` first, or use the last applied answers with --cluster",
        )
        .about_usage()
    })
}
