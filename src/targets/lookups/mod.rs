//! Lists of choices from the user's accounts. A look-up is read-only and may fail, so callers must
//! work without it.

mod accounts;
mod api_callers;
mod fetch;
mod fixed;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::aks::lookups::{AzureList, AzureSignIn};
use super::aws::lookups::AwsList;
pub use super::aws::lookups::usual_aws_region;
use super::rosa::lookups::RedHatList;
use super::{aks, aws, rosa};
use crate::answers::{Document, Format, KeyPath, Shape, TargetKind};
pub use crate::providers::offer::Offer;
pub use accounts::{Provider, SignedIn};
pub use api_callers::ANY_ADDRESS;

/// A list, and all that it depends on. Equal look-ups give the same list.
#[derive(Debug, Clone, PartialEq)]
pub enum Lookup {
    /// Known without asking anyone.
    Fixed(Vec<Offer>),
    /// This machine's public address, and any address.
    ApiCallers {
        profile: Option<String>,
    },
    AwsProfiles,
    /// The contexts of this kubeconfig, or else of the files that kubectl would read.
    Contexts(Option<PathBuf>),
    Aws {
        profile: Option<String>,
        region: Option<String>,
        list: AwsList,
    },
    RedHat {
        is_govcloud: bool,
        list: RedHatList,
    },
    AzureSubscriptions(AzureSignIn),
    Azure {
        sign_in: AzureSignIn,
        subscription: Option<String>,
        location: String,
        list: AzureList,
    },
}

impl Lookup {
    /// The list for the answer at `path`, if it has one and `answers` say enough to ask for it.
    /// For a map, it lists the keys. Their relative paths start from `folder`.
    pub fn for_answer(answers: &Document, folder: &Path, path: &KeyPath) -> Option<Self> {
        let target = answers.target()?;
        if let Some(offers) = fixed::offers(path, target) {
            return Some(Self::Fixed(offers));
        }
        let format = match Shape::root().at(path)? {
            Shape::Map { key, .. } => *key,
            other => other.format()?,
        };
        let keys: Vec<&str> = path.keys().iter().map(String::as_str).collect();
        let context = LookupContext { answers, target, format, keys: &keys };
        match target {
            _ if matches!(keys[..], ["target", _, "endpoint", "allowed_cidrs"]) => {
                Some(Self::ApiCallers { profile: context.given("profile") })
            }
            TargetKind::Eks => aws::lookups::for_answer(&context),
            TargetKind::Rosa => {
                rosa::lookups::for_answer(&context).or_else(|| aws::lookups::for_answer(&context))
            }
            TargetKind::Aks => aks::lookups::for_answer(&context),
            TargetKind::Existing if keys == ["target", "existing", "context"] => {
                Some(Self::Contexts(context.given("kubeconfig").map(|it: String| folder.join(it))))
            }
            TargetKind::Existing => None,
        }
    }
}

/// The answer that a list is wanted for.
pub(super) struct LookupContext<'a> {
    answers: &'a Document,
    target: TargetKind,
    pub format: Format,
    pub keys: &'a [&'a str],
}

impl LookupContext<'_> {
    /// The answer at this path below the target, if it is given and valid.
    pub fn given<T: DeserializeOwned>(&self, below: &str) -> Option<T> {
        let path = KeyPath::dotted(&format!("target.{}.{below}", self.target));
        serde_json::from_value(Shape::root().at(&path)?.tidy(self.answers.get(&path)?)?).ok()
    }
}
