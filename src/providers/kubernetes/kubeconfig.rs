//! Kubeconfig documents.

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::Location;

const EXEC_API_VERSION: &str = "client.authentication.k8s.io/v1beta1";

/// The settings of a kubeconfig user that runs keelup with `args` as its credential plugin.
pub fn exec_plugin(args: &[String]) -> Value {
    json!({ "apiVersion": EXEC_API_VERSION, "command": own_command(), "args": args })
}

/// What kubectl expects from a credential plugin.
pub fn exec_credential(token: &str, expires: Option<jiff::Timestamp>) -> Value {
    let mut status = json!({ "token": token });
    if let Some(expires) = expires {
        status["expirationTimestamp"] = format!("{expires:.0}").into();
    }
    json!({ "kind": "ExecCredential", "apiVersion": EXEC_API_VERSION, "status": status })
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
