//! Rules for the identity providers of a ROSA cluster.

use crate::answers::problem::Report;
use crate::answers::{
    Admin, Answers, Claims, Github, IdentityProvider, KeyPath, Ldap, Mapping, OpenId, Rosa, Secret,
    is_within,
};

pub(super) fn check(answers: &Answers, rosa: &Rosa, report: &mut Report) {
    for (index, (name, provider)) in answers.identity.providers.iter().enumerate() {
        let path = KeyPath::dotted("identity.providers").child(name);
        if name.split(['-', '_']).any(str::is_empty) {
            report.error(
                &path,
                "is not a name that ROSA accepts",
                "put a letter or digit after each `-` and `_`",
            );
        } else if name.eq_ignore_ascii_case(Admin::PROVIDER) {
            report.error(&path, "is the name of the admin user's provider", "choose another name");
        }
        let settings = path.child(provider.key());
        if let Some((option, Secret::Generate)) = provider.client_secret() {
            let fix = "give the provider's secret, as { env: NAME } or { file: PATH }";
            report.error(&settings.child(option), "cannot be generated", fix);
        }
        match provider {
            IdentityProvider::Openid(openid) if rosa.external_auth && index == 0 => {
                if name.contains(|c: char| c.is_ascii_uppercase() || c == '_') {
                    let message = "is not a name that ROSA accepts with external authentication";
                    report.error(&path, message, "write lowercase letters, digits and `-`");
                }
                check_token_issuer(openid, &settings, report);
            }
            _ if rosa.external_auth => {
                let message = "cannot be used with external authentication, which allows only one openid provider";
                report.error(&path, message, "remove it, or turn target.rosa.external_auth off");
            }
            IdentityProvider::Openid(openid) => check_openid(openid, &settings, report),
            IdentityProvider::Github(github) => check_github(github, &settings, report),
            IdentityProvider::Ldap(ldap) => check_ldap(ldap, &settings, report),
            IdentityProvider::Google(google)
                if google.hosted_domain.is_none() && google.mapping != Mapping::Lookup =>
            {
                let message = "is required, or anyone with a Google account could sign in";
                report.error(
                    &settings.child("hosted_domain"),
                    message,
                    "give it, or use the `lookup` mapping",
                );
            }
            IdentityProvider::Htpasswd(htpasswd) if htpasswd.users.is_empty() => {
                report.error(&settings.child("users"), "is empty", "add a user");
            }
            IdentityProvider::Htpasswd(htpasswd) => {
                for user in htpasswd.password_versions.keys() {
                    if htpasswd.users.get(user) != Some(&Secret::Generate) {
                        let path = settings.child("password_versions").child(user);
                        report.warn(
                            &path,
                            "has no effect without a generated password",
                            "remove it",
                        );
                    }
                }
            }
            _ => {}
        }
    }
    let has_groups = |provider: &IdentityProvider| match provider {
        IdentityProvider::Openid(openid) => rosa.external_auth || !openid.claims.groups.is_empty(),
        _ => false,
    };
    if !answers.identity.groups.is_empty() && !answers.identity.providers.values().any(has_groups) {
        report.warn(
            &KeyPath::dotted("identity.groups"),
            "names groups that no provider puts users in",
            "set an openid provider's `claims.groups`, or create the groups in the cluster",
        );
    }
}

fn check_github(github: &Github, path: &KeyPath, report: &mut Report) {
    match (github.organizations.is_empty(), github.teams.is_empty()) {
        (true, true) => {
            let message = "is empty, so anyone on GitHub could sign in";
            report.error(&path.child("organizations"), message, "list organisations, or teams");
        }
        (false, false) => {
            report.error(
                &path.child("teams"),
                "is given together with `organizations`",
                "keep one of the two",
            );
        }
        _ => {}
    }
    match &github.hostname {
        Some(host) if is_within(host, "github.com") => {
            report.error(
                &path.child("hostname"),
                "is github.com, not an Enterprise server",
                "leave it out",
            );
        }
        None if github.ca_file.is_some() => {
            report.error(
                &path.child("ca_file"),
                "is only for an Enterprise server",
                "give `hostname`, or remove it",
            );
        }
        _ => {}
    }
}

fn check_ldap(ldap: &Ldap, path: &KeyPath, report: &mut Report) {
    if ldap.bind_dn.is_some() != ldap.bind_password.is_some() {
        let missing = if ldap.bind_dn.is_some() { "bind_password" } else { "bind_dn" };
        report.error(
            &path.child(missing),
            "is missing",
            "give both `bind_dn` and `bind_password`, or neither",
        );
    }
    if ldap.insecure && (ldap.url.starts_with("ldaps:") || ldap.ca_file.is_some()) {
        report.error(&path.child("insecure"), "contradicts ldaps:// or `ca_file`", "turn it off");
    }
}

fn check_openid(openid: &OpenId, path: &KeyPath, report: &mut Report) {
    if openid.client_secret.is_none() {
        report.error(
            &path.child("client_secret"),
            "is required",
            "write { env: NAME } or { file: PATH }",
        );
    }
    let Claims { email, name, preferred_username, .. } = &openid.claims;
    if [email, name, preferred_username].iter().all(|claims| claims.is_empty()) {
        report.error(
            &path.child("claims"),
            "has no claim that identifies a user",
            "list a claim under `email`, `name` or `preferred_username`",
        );
    }
    let options = [
        ("username_claim", openid.username_claim.is_some()),
        ("username_prefix", openid.username_prefix.is_some()),
        ("groups_claim", openid.groups_claim != OpenId::usual_groups_claim()),
        ("groups_prefix", openid.groups_prefix != OpenId::usual_groups_prefix()),
        ("required_claims", !openid.required_claims.is_empty()),
    ];
    for (option, _) in options.iter().filter(|(_, is_given)| *is_given) {
        let message = "applies on ROSA only with external authentication";
        report.error(&path.child(option), message, "remove it, and use `claims`");
    }
}

fn check_token_issuer(openid: &OpenId, path: &KeyPath, report: &mut Report) {
    let options = [
        ("claims", openid.claims != Claims::default()),
        ("extra_authorize_parameters", !openid.extra_authorize_parameters.is_empty()),
        ("mapping", openid.mapping != Mapping::default()),
    ];
    for (option, _) in options.iter().filter(|(_, is_given)| *is_given) {
        report.error(
            &path.child(option),
            "does not apply with external authentication",
            "remove it",
        );
    }
}
