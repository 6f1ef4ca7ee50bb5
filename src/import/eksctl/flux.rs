//! eksctl's `gitops.flux`, which holds the flags of `flux bootstrap`.

use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

pub fn convert(from: &Entry<'_>, draft: &mut Draft) {
    if !from.is_given() {
        return;
    }
    let (flags, to) = (from.get("flags"), KeyPath::dotted("gitops"));
    let Some(url) = url(from, &flags) else {
        from.accept();
        return draft.ask(from, &to.child("url"), "the URL of the Git repository");
    };
    draft.put(from, &to.child("url"), url.as_str());
    draft.copy_all(&flags, &to, &[("branch", "branch"), ("path", "path")]);
    flags.implied(&[("namespace", "flux-system")]);
    flags.leave_rest(
        &["team", "personal", "author-", "commit-", "read-write-key", "reconcile"],
        "has no effect, since keelup only reads the repository",
    );
    credentials(&flags, &url, &to.child("credentials"), draft);
    let text = "keelup neither creates the repository nor commits to it, so the branch and the path must exist";
    draft.note(Topic::Check, from, text);
}

fn url(from: &Entry<'_>, flags: &Entry<'_>) -> Option<String> {
    let provider = from.get("gitProvider");
    if provider.is("git") {
        return flags.get("url").text().map(str::to_owned);
    }
    let usual = provider.translate(&[("github", "github.com"), ("gitlab", "gitlab.com")])?;
    let host = flags.get("hostname").text().unwrap_or(usual).trim_start_matches("https://");
    let (owner, repository) = (flags.get("owner").text()?, flags.get("repository").text()?);
    Some(format!(
        "https://{}/{owner}/{}.git",
        host.trim_end_matches('/'),
        repository.trim_end_matches(".git")
    ))
}

/// The token that bootstraps Flux can administer the repository, so it is not the one to reuse.
fn credentials(flags: &Entry<'_>, url: &str, to: &KeyPath, draft: &mut Draft) {
    flags.get("token-auth").flag();
    let visibility = flags.get("visibility").text();
    let is_public = flags.get("private").flag() == Some(false) || visibility == Some("public");
    if !url.starts_with("https://") {
        flags.get("private-key-file").accept();
        draft.variable(flags, &to.join("ssh.key"), "FLUX_SSH_KEY", "a read-only deploy key");
        let hosts = "the server's keys, as ssh-keyscan prints them,";
        draft.variable(flags, &to.join("ssh.known_hosts"), "FLUX_KNOWN_HOSTS", hosts);
    } else if !is_public {
        flags.get("password").accept();
        draft.copy(&flags.get("username"), &to.join("https.username"));
        let token = "a token that can only read the repository";
        draft.variable(flags, &to.join("https.password"), "FLUX_GIT_TOKEN", token);
    }
}
