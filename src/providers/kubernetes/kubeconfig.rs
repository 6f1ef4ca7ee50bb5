//! Kubeconfig documents.

use anyhow::{Context, ensure};
use kube::config::Kubeconfig;
use secrecy::SecretString;
use serde_json::{Value, json};
use url::{Host, Url};

use super::Location;
use crate::engine::{Fault, FaultClass};

pub const EXEC_V1: &str = "client.authentication.k8s.io/v1";
pub const EXEC_V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
const READER_VARIABLE: &str = "KEELUP_READER_KUBECONFIG";

/// How a read-only job enters a cluster whose cloud issues only an administrator's credentials.
pub struct ReaderKubeconfig {
    pub location: Location,
    pub token: SecretString,
}

impl ReaderKubeconfig {
    /// For a caller who was refused the administrator's credentials. `hosts` are the names of the
    /// cluster's API server.
    pub fn instead_of(refusal: Fault, hosts: &[&str]) -> Result<Self, Fault> {
        let Some(file) = std::env::var_os(READER_VARIABLE).filter(|it| !it.is_empty()) else {
            let for_reader = format!("a read-only job sets {READER_VARIABLE} (see docs/ci.md)");
            let advice = Vec::from_iter(refusal.advice.iter().cloned().chain([for_reader]));
            return Err(refusal.reclassified(FaultClass::Denied).advise(advice.join("; ")));
        };
        let unusable = |problem: &str| {
            Fault::new(FaultClass::Denied, format!("the file in {READER_VARIABLE} {problem}"))
                .advise("docs/ci.md shows how to make one")
        };
        // The parser's message would quote the token.
        let config = Kubeconfig::read_from(file)
            .map_err(|_| unusable("is missing, or is not a kubeconfig"))?;
        let reader = Self::of(config)
            .ok_or_else(|| unusable("has no current context with a server and a token"))?;
        // An IP address, as of a tunnel, says nothing about which cluster it leads to.
        match Url::parse(&reader.location.url).as_ref().map(Url::host) {
            Ok(Some(Host::Domain(name)))
                if !hosts.iter().any(|it| it.eq_ignore_ascii_case(name)) =>
            {
                Err(unusable(&format!("is for {name}, which is another cluster")))
            }
            _ => Ok(reader),
        }
    }

    fn of(config: Kubeconfig) -> Option<Self> {
        let Kubeconfig { current_context, contexts, clusters, auth_infos, .. } = config;
        let context = contexts.into_iter().find(|it| Some(&it.name) == current_context.as_ref());
        let context = context?.context?;
        let cluster = clusters.into_iter().find(|it| it.name == context.cluster)?.cluster?;
        let user = auth_infos.into_iter().find(|it| Some(&it.name) == context.user.as_ref())?;
        let certificate = cluster.certificate_authority_data.unwrap_or_default();
        let location = Location { url: cluster.server?, certificate, restriction: None };
        Some(Self { location, token: user.auth_info?.token? })
    }
}

/// The settings of a kubeconfig user that runs keelup with `args` as its credential plugin.
pub fn exec_plugin(args: &[String]) -> Value {
    json!({ "apiVersion": EXEC_V1BETA1, "command": own_command(), "args": args })
}

/// What kubectl expects from a credential plugin.
pub fn exec_credential(token: &str, expires: Option<jiff::Timestamp>) -> Value {
    let mut status = json!({ "token": token });
    if let Some(expires) = expires {
        status["expirationTimestamp"] = format!("{expires:.0}").into();
    }
    // The reply must be in the version of the request.
    let request: Value =
        serde_json::from_str(&std::env::var("KUBERNETES_EXEC_INFO").unwrap_or_default())
            .unwrap_or_default();
    let version = request["apiVersion"].as_str().unwrap_or(EXEC_V1BETA1);
    json!({ "kind": "ExecCredential", "apiVersion": version, "status": status })
}

/// The bare name if that finds this program, so that the file survives an upgrade that moves it.
fn own_command() -> String {
    const NAME: &str = "keelup";
    let on_path = which::which(NAME).ok().and_then(|path| path.canonicalize().ok());
    match std::env::current_exe().and_then(|path| path.canonicalize()) {
        Ok(path) if Some(&path) != on_path.as_ref() => path.display().to_string(),
        _ => NAME.to_owned(),
    }
}

/// A kubeconfig with one cluster, one user and one context, all called `name`.
pub fn document(name: &str, location: &Location, user: &Value) -> Value {
    let mut cluster = json!({ "server": location.url });
    if !location.certificate.is_empty() {
        cluster["certificate-authority-data"] = location.certificate.as_str().into();
    }
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{ "name": name, "cluster": cluster }],
        "users": [{ "name": name, "user": user }],
        "contexts": [{ "name": name, "context": { "cluster": name, "user": name } }],
        "current-context": name,
    })
}

/// Adds the entries of `new` to `existing`. An entry of the same name is updated, keeping settings
/// such as its namespace, and the current context changes only if there was none.
pub fn merge(existing: Value, new: &Value) -> anyhow::Result<Value> {
    if existing.is_null() {
        return Ok(new.clone());
    }
    let Value::Object(mut merged) = existing else { anyhow::bail!("it is not a kubeconfig") };
    ensure!(merged.get("kind").is_none_or(|kind| kind == "Config"), "it is not a kubeconfig");
    for (list, body) in [("clusters", "cluster"), ("users", "user"), ("contexts", "context")] {
        let entries = merged.entry(list).or_insert(Value::Null);
        if entries.is_null() {
            *entries = json!([]);
        }
        let entries =
            entries.as_array_mut().with_context(|| format!("its `{list}` is not a list"))?;
        for entry in new[list].as_array().into_iter().flatten() {
            let same_name = entries.iter_mut().find(|other| other["name"] == entry["name"]);
            match same_name.and_then(|other| other.get_mut(body)?.as_object_mut()) {
                Some(settings) => {
                    settings.extend(entry[body].as_object().cloned().unwrap_or_default())
                }
                None => entries.push(entry.clone()),
            }
        }
    }
    if merged.get("current-context").and_then(Value::as_str).is_none_or(str::is_empty) {
        merged.insert("current-context".to_owned(), new["current-context"].clone());
    }
    Ok(merged.into())
}
