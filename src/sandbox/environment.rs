//! The variables and files that point a command at the sandbox, and away from real accounts.

use std::{env, ffi::OsString, fs, path::Path};

use anyhow::Context;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::process::Command;

use super::{aws, azure::sign_in, ocm, releases, sandbox::Sandbox};

const BANNER: &str = "This is the sandbox: nothing real is created, and nothing is billed.";

/// A name for keelup that is on the `PATH` only inside the sandbox.
pub const ALIAS: &str = "sandbox-keelup";

const HIDDEN_PREFIXES: [&str; 11] = [
    "ARM_",
    "AWS_",
    "AZURE_",
    "IDENTITY_",
    "IMDS_",
    "KUBERNETES_SERVICE_",
    "MOTO_",
    "MSI_",
    "OCM_",
    "RHCS_",
    "ROSA_",
];

/// Removed, because not every client honours `NO_PROXY`.
const PROXIES: [&str; 3] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"];

/// The `AWS_` variables that say nothing about who is calling or where calls go.
const HARMLESS: [&str; 4] =
    ["AWS_DEFAULT_OUTPUT", "AWS_MAX_ATTEMPTS", "AWS_PAGER", "AWS_RETRY_MODE"];

pub fn prepare(command: &mut Command, sandbox: &Sandbox, keelup: &Path) -> anyhow::Result<()> {
    let host = &sandbox.kubernetes;
    let [empty, kubeconfig, kube_cache, programs, certificate] =
        ["empty", "kubeconfig", "kube-cache", "bin", "loopback.pem"]
            .map(|name| host.folder.join(name));
    let state = sandbox.state_folder();
    let write_files = || {
        fs::write(&empty, "")?;
        fs::write(&kubeconfig, sandbox.ready_cluster.kubeconfig())?;
        let public = &host.public_credentials;
        fs::write(&certificate, public.server.pem() + &public.server_key.serialize_pem())?;
        fs::create_dir(&state)?;
        fs::create_dir(&programs)?;
        std::os::unix::fs::symlink(keelup, programs.join(ALIAS))?;
        std::os::unix::fs::symlink(host.tools.program("kubectl"), programs.join("kubectl"))
    };
    write_files().with_context(|| format!("cannot write in {}", host.folder.display()))?;

    hide_real_accounts(command);
    point_at_ocm(command, sandbox)
        .and_then(|()| point_at_azure(command, sandbox))
        .with_context(|| format!("cannot write in {}", host.folder.display()))?;
    command.envs([
        ("AWS_ENDPOINT_URL", sandbox.aws_url.as_str()),
        ("AWS_ACCESS_KEY_ID", aws::ACCESS_KEY_ID),
        ("AWS_SECRET_ACCESS_KEY", aws::SECRET_ACCESS_KEY),
        ("AWS_REGION", aws::HOME_REGION),
        ("AWS_DEFAULT_REGION", aws::HOME_REGION),
        ("KEELUP_BANNER", BANNER),
        ("KEELUP_PACE", &sandbox.settings.borrow().pace.to_string()),
        ("KEELUP_SANDBOX_URL", &sandbox.control_url),
        ("KEELUP_CHECKIP_URL", &format!("{}/checkip", sandbox.control_url)),
        ("KEELUP_DNS_SERVER", &sandbox.dns_address.to_string()),
    ]);
    for (name, text) in releases::all() {
        command
            .env(format!("KEELUP_{name}_URL"), format!("{}/releases/{name}", sandbox.control_url));
        command.env(format!("KEELUP_{name}_SHA256"), hex::encode(Sha256::digest(text)));
    }
    command.envs([
        ("AWS_CONFIG_FILE", &empty),
        ("AWS_SHARED_CREDENTIALS_FILE", &empty),
        ("BOTO_CONFIG", &empty),
        ("KUBECONFIG", &kubeconfig),
        ("KUBECACHEDIR", &kube_cache),
        ("KEELUP_STATE_DIR", &state),
        ("KEELUP_SANDBOX_CERTIFICATE", &certificate),
        ("KEELUP_SANDBOX_PYTHON", &host.tools.python),
    ]);

    let inherited = env::var_os("PATH").unwrap_or_default();
    let ours = keelup.parent().map(Path::to_owned).into_iter();
    let path = ours.chain([programs]).chain(env::split_paths(&inherited));
    command.env("PATH", env::join_paths(path)?);
    Ok(())
}

fn point_at_ocm(command: &mut Command, sandbox: &Sandbox) -> std::io::Result<()> {
    let host = &sandbox.kubernetes;
    let (url, token) = (&sandbox.ocm_url, ocm::offline_token());
    let token_url = format!("{url}{}", ocm::TOKEN_PATH);
    let config = json!({
        "url": url,
        "token_url": token_url,
        "client_id": ocm::OFFLINE_CLIENT,
        "refresh_token": token,
    });
    let [config_file, roots_file] = ["ocm.json", "roots.pem"].map(|name| host.folder.join(name));
    let roots = host.public_credentials.authority.pem();
    fs::write(&config_file, config.to_string())?;
    fs::write(&roots_file, &roots)?;
    command.envs([
        ("RHCS_URL", url),
        ("OCM_URL", url),
        ("RHCS_TOKEN_URL", &token_url),
        ("RHCS_TOKEN", &token),
        ("RHCS_TRUSTED_CAS", &roots),
    ]);
    // A ROSA cluster's certificate is publicly trusted, so its CA must be among the trusted roots.
    command.envs(
        ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"].map(|it| (it, &roots_file)),
    );
    command.env_remove("SSL_CERT_DIR").env("OCM_CONFIG", config_file);
    Ok(())
}

fn point_at_azure(command: &mut Command, sandbox: &Sandbox) -> std::io::Result<()> {
    let url = &sandbox.azure_url;
    let [cli_folder, token_file] =
        ["azure", "federated-token"].map(|name| sandbox.kubernetes.folder.join(name));
    fs::create_dir(&cli_folder)?;
    fs::write(&token_file, sign_in::federated_token())?;
    for (name, value) in [
        ("TENANT_ID", sign_in::TENANT),
        ("SUBSCRIPTION_ID", sign_in::SUBSCRIPTION),
        ("CLIENT_ID", sign_in::CLIENT),
        ("CLIENT_SECRET", sign_in::CLIENT_SECRET),
    ] {
        command.envs(["AZURE", "ARM"].map(|prefix| (format!("{prefix}_{name}"), value)));
    }
    command.envs([
        ("AZURE_AUTHORITY_HOST", url.as_str()),
        ("ARM_ENDPOINT", url),
        ("ARM_METADATA_HOSTNAME", url.trim_start_matches("https://")),
        ("ARM_CLOUD_METADATA_URL", &format!("{url}/metadata/endpoints?api-version=2022-09-01")),
        // Without these two, a managed identity credential would dial the real metadata address.
        ("IDENTITY_ENDPOINT", &format!("{url}{}", sign_in::IDENTITY_PATH)),
        ("IDENTITY_HEADER", sign_in::IDENTITY_HEADER),
    ]);
    command.envs([("AZURE_CONFIG_DIR", cli_folder), ("KEELUP_SANDBOX_TOKEN_FILE", token_file)]);
    Ok(())
}

/// Leaves `command` with no credentials to find, and no proxy between it and loopback.
pub fn hide_real_accounts(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let is_hidden = HIDDEN_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        let is_proxy = PROXIES.iter().any(|proxy| text.eq_ignore_ascii_case(proxy));
        if is_proxy || (is_hidden && !HARMLESS.contains(&&*text)) {
            command.env_remove(&name);
        }
    }
    command.env("AWS_EC2_METADATA_DISABLED", "true");

    // For a proxy that is set in the system and not in the environment.
    let names = ["NO_PROXY", "no_proxy"];
    let mut bypassed = OsString::from("127.0.0.1,localhost");
    if let Some(others) = names.into_iter().find_map(env::var_os) {
        bypassed.push(",");
        bypassed.push(others);
    }
    command.envs(names.map(|name| (name, &bypassed)));
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_banner_fits_a_narrow_terminal() {
        assert!(super::BANNER.len() <= 78);
    }
}
