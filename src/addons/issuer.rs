//! The preflight of OpenID providers, which take the cloud many minutes to set up or correct.

use futures::future::join_all;

use super::addresses::{EKS_TOKEN_ISSUER, ROSA_TOKEN_ISSUER};
use crate::answers::{Answers, IdentityProvider, OpenId};
use crate::engine::{Action, Entry, Finding};
use crate::providers::openid::{Client, IssuerProblem, REDIRECT_URLS};

pub const TOKEN_ISSUERS: [&str; 2] = [EKS_TOKEN_ISSUER, ROSA_TOKEN_ISSUER];

/// Each OpenID provider, with its name.
pub fn all(answers: &Answers) -> impl Iterator<Item = (&String, &OpenId)> {
    answers.identity.providers.iter().filter_map(|(name, provider)| match provider {
        IdentityProvider::Openid(openid) => Some((name, &**openid)),
        _ => None,
    })
}

/// None if it is as the answers say.
pub async fn problem(openid: &OpenId) -> Option<IssuerProblem> {
    match Client::of(openid) {
        Ok(client) => client.discover().await.err(),
        Err(error) => Some(IssuerProblem::Unreachable(format!("its `ca_file` {error}"))),
    }
}

/// Those that this run sets up or changes.
fn changing<'a>(answers: &'a Answers, entries: &[Entry]) -> Vec<(&'a String, &'a OpenId)> {
    let is_changed = |entry: &Entry| match entry.action {
        Action::Create | Action::Replace => !entry.unread,
        Action::Update => entry.fields.0.iter().any(|it| !it.is_within("tags")),
        _ => false,
    };
    let is_changing = |(name, _): &(&String, _)| {
        let is_its = |address: &str| {
            TOKEN_ISSUERS.contains(&address)
                || address.strip_prefix("sign-in.providers.") == Some(name)
        };
        entries.iter().any(|it| is_its(it.address.as_str()) && is_changed(it))
    };
    all(answers).filter(is_changing).collect()
}

pub(super) async fn check(answers: &Answers, entries: &[Entry]) -> Vec<Finding> {
    let changing = changing(answers, entries);
    let problems = join_all(Vec::from_iter(changing.iter().map(|(_, it)| problem(it)))).await;
    let report = |((name, openid), problem): ((&String, &OpenId), Option<IssuerProblem>)| {
        let problem = problem?;
        let finding = if matches!(problem, IssuerProblem::Unreachable(_)) {
            Finding::warning
        } else {
            Finding::error
        };
        let finding = finding(format!("is {}, which {problem}", openid.issuer), problem.fix());
        Some(finding.about(format!("identity.providers.{name}.openid.issuer")))
    };
    changing.into_iter().zip(problems).filter_map(report).collect()
}

pub(super) fn notice(answers: &Answers, entries: &[Entry]) -> Option<Finding> {
    let openid = answers.token_issuer().filter(|_| !changing(answers, entries).is_empty())?;
    Some(Finding::warning(
        format!(
            "register {} at the provider as a public client, with the redirect URLs {}",
            openid.client_id,
            REDIRECT_URLS.join(" and ")
        ),
        "afterwards, `keelup kubeconfig --oidc` prints a file with which developers run kubectl",
    ))
}
