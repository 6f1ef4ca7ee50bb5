//! Rules for the Git repository.

use crate::answers::problem::Report;
use crate::answers::{Answers, GitCredentials, KeyPath, Secret};

pub(super) fn check(answers: &Answers, report: &mut Report) {
    let (gitops, path) = (&answers.gitops, KeyPath::dotted("gitops.credentials"));
    let Some(url) = &gitops.url else { return };
    match (url.starts_with("ssh://"), &gitops.credentials) {
        (true, None | Some(GitCredentials::Https(_))) => report.error(
            &path,
            "must be `ssh` for an SSH URL",
            "give ssh.key and ssh.known_hosts, or use the repository's HTTPS URL",
        ),
        (false, Some(GitCredentials::Ssh(_))) => report.error(
            &path,
            "is `ssh`, but the URL is an HTTPS one",
            "give https.password instead, or use the repository's SSH URL",
        ),
        _ => {}
    }
    let mut secrets = gitops.credentials.iter().flat_map(GitCredentials::secrets);
    if secrets.any(|(_, secret)| *secret == Secret::Generate) {
        let message = "cannot be generated, since the Git host has to know them";
        report.error(&path, message, "write { env: NAME } or { file: PATH }");
    }
}
