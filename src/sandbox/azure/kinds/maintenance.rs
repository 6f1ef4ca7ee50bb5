//! A cluster's maintenance windows. They are checked and stored, and no clock acts on them.

use serde_json::json;

use super::{Kind, Place, cluster, kind};
use crate::azure::{
    document::Document,
    draft::Draft,
    error::{Answer, rule},
};

const WINDOW: &str = "properties.maintenanceWindow";

pub static CONFIGURATION: Kind = Kind {
    versions: cluster::API_VERSIONS,
    names: "default|aksManagedAutoUpgradeSchedule|aksManagedNodeOSUpgradeSchedule",
    place: Place::Parent,
    has_state: false,
    busy: (409, "OperationNotAllowed"),
    check,
    ..kind!("Microsoft.ContainerService/managedClusters/maintenanceConfigurations")
};

fn check(draft: &mut Draft) -> Answer<()> {
    if draft.id.name() == "default" && !draft.document.has(WINDOW) {
        return Ok(());
    }
    let field = |path: &str| format!("{WINDOW}.{path}");
    let today = draft.settings.server_time().strftime("%F").to_string();
    draft.default_properties(
        json!({"maintenanceWindow": {"utcOffset": "+00:00", "startDate": today}}),
    );
    let window = draft.document.at(WINDOW);
    let message = "The input 'maintenanceWindow.startDate' is before the current time.";
    rule(window.text("startDate") >= today.as_str(), message)?;
    let schedules = window.entries("schedule").filter(|(_, it)| !it.is_null());
    rule(schedules.count() == 1, "Give one and only one type of schedule.")?;
    if window.has("schedule.weekly") {
        let days = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
        draft.one_of(&field("schedule.weekly.dayOfWeek"), days)?;
        draft.between(&field("schedule.weekly.intervalWeeks"), 1..=4)?;
    }
    draft.between(&field("durationHours"), 4..=24)?;
    draft.matching(&field("startTime"), r"([01]\d|2[0-3]):[0-5]\d")?;
    draft.matching(&field("utcOffset"), r"[+-]\d\d:\d\d")
}
