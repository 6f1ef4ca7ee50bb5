//! End-of-support dates, as the vendors had published them by December 2026. They are for offline
//! checks. The preflight asks the cloud, and its answer wins.

use jiff::civil::{Date, date};
use serde_json::Value;

use super::{KeyPath, Problem, TargetKind, Version, word};

/// Minor versions, oldest first, each with its last day. Any older one ended earlier still.
type Ends = &'static [((u32, u32), Date)];

const EKS_STANDARD: Ends =
    &[((1, 34), date(2026, 12, 2)), ((1, 35), date(2027, 3, 27)), ((1, 36), date(2027, 8, 2))];
const EKS_EXTENDED: Ends = &[
    ((1, 31), date(2026, 11, 26)),
    ((1, 32), date(2027, 3, 23)),
    ((1, 33), date(2027, 7, 29)),
    ((1, 34), date(2027, 12, 2)),
    ((1, 35), date(2028, 3, 28)),
    ((1, 36), date(2028, 8, 2)),
];
const AKS: Ends =
    &[((1, 34), date(2026, 11, 30)), ((1, 35), date(2027, 3, 31)), ((1, 36), date(2027, 6, 30))];
const ROSA: Ends = &[((4, 19), date(2026, 10, 21)), ((4, 20), date(2027, 2, 21))];

/// The Kubernetes project's own dates. A vendor may support a version for longer.
const UPSTREAM: Ends = &[
    ((1, 32), date(2026, 2, 28)),
    ((1, 33), date(2026, 6, 28)),
    ((1, 34), date(2026, 10, 27)),
    ((1, 35), date(2027, 2, 28)),
    ((1, 36), date(2027, 6, 28)),
    ((1, 37), date(2027, 10, 28)),
];

/// The last day of a version's standard support, if it is known.
pub fn support_ends(target: TargetKind, version: &str) -> Option<Date> {
    let ends = match target {
        TargetKind::Aks => AKS,
        TargetKind::Eks => EKS_STANDARD,
        TargetKind::Existing => UPSTREAM,
        TargetKind::Rosa => ROSA,
    };
    let series = Version::parse(version)?.series();
    ends.iter().find(|it| it.0 == series).map(|it| it.1)
}

/// A version's status after its standard support has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SupportLapse {
    /// EKS still runs it, for more money.
    Extended,
    /// It has only just ended, or the answers choose a tier or a channel with longer support.
    Doubtful,
    Ended,
}

impl SupportLapse {
    pub fn of(target: TargetKind, version: &Version, has_longer_support: bool) -> Option<Self> {
        let today = jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date();
        let has_ended = |ends: Ends| ends.iter().any(|it| version.series() <= it.0 && it.1 < today);
        match target {
            TargetKind::Eks if has_ended(EKS_EXTENDED) => Some(Self::Ended),
            TargetKind::Eks if has_ended(EKS_STANDARD) => Some(Self::Extended),
            TargetKind::Aks | TargetKind::Rosa => {
                let ends = if target == TargetKind::Aks { AKS } else { ROSA };
                // Both go on running the version that ended last, and their dates can slip.
                let is_long_gone = ends.iter().any(|it| version.series() < it.0 && it.1 < today);
                has_ended(ends).then_some(if is_long_gone && !has_longer_support {
                    Self::Ended
                } else {
                    Self::Doubtful
                })
            }
            _ => None,
        }
    }

    fn state(self) -> &'static str {
        match self {
            Self::Extended => "is in extended support, at six times the control plane's price",
            Self::Doubtful => "has left standard support, and may not be offered",
            Self::Ended => "is out of support",
        }
    }
}

/// Each version in these answers that has left standard support. They need not be valid.
pub fn support_lapses(answers: &Value) -> Vec<(SupportLapse, Problem)> {
    let Some((name, settings)) = answers["target"].as_object().and_then(|it| it.iter().next())
    else {
        return Vec::new();
    };
    let (target, text) =
        (KeyPath::dotted("target").child(name), |it: &Value| word(it).to_lowercase());
    let has_longer_support = text(&settings["tier"]) == "premium"
        || ["channel", "channel_group"].iter().any(|it| text(&settings[it]).starts_with("eus"));
    let lapse = |(owner, settings): (KeyPath, &Value)| {
        let (key, version) = (
            owner.child("version"),
            Version::parse(text(&settings["version"]).trim_start_matches('v'))?,
        );
        let lapse = SupportLapse::of(TargetKind::from_key(name)?, &version, has_longer_support)?;
        let fix = format!("give a newer one, or --set {key}=null for the default");
        Some((lapse, Problem::new(key, format!("{version} {}", lapse.state()), fix)))
    };
    let pools = settings["node_pools"].as_object().into_iter().flatten();
    let pools = pools.map(|(name, pool)| (target.child("node_pools").child(name), pool));
    std::iter::once((target.clone(), settings)).chain(pools).filter_map(lapse).collect()
}

/// The versions that no new cluster can use. Existing ones can still be planned and destroyed.
pub fn ended_versions(answers: &super::Answers) -> Vec<Problem> {
    let all = support_lapses(&serde_json::json!(answers)).into_iter();
    all.filter(|it| it.0 == SupportLapse::Ended).map(|it| it.1).collect()
}
