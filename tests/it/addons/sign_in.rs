//! Signing in with kubectl, through keelup's plugin, a real OpenID provider and a real API server.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::keelup::{Project, Run, Running, wait_until};

const ANSWERS: &str = "
name: shop
target: { eks: { region: us-east-1, network: { zones: 2 }, storage: false, autoscaler: false } }
ingress: { controller: none }
identity:
  providers: { corp: { openid: { issuer: 'https://login.example.com', client_id: kubernetes, username_prefix: 'corp:' } } }
  groups: { platform: view }
";
const ISSUER: &str = "identity.providers.corp.openid.issuer";
/// The mock's sign-in fails with later releases of Authlib.
const PACKAGES: [&str; 2] = ["oidc-provider-mock==0.3.4", "authlib==1.7.2"];
/// Fills in the provider's form, and follows its redirect.
const BROWSER: &str = r#"#!/bin/sh
exec "$KEELUP_SANDBOX_PYTHON" -c 'import os, sys, urllib.request as r
r.urlopen(sys.argv[1], data=("sub=" + os.environ["WHO"]).encode())' "$1"
"#;

struct Provider<'a> {
    project: &'a Project,
    url: String,
    _server: Running,
}

impl<'a> Provider<'a> {
    fn start(project: &'a Project) -> Self {
        let python = project.sandbox.variable("KEELUP_SANDBOX_PYTHON");
        let packages = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PACKAGES.join("+"));
        if !packages.join(".complete").exists() {
            let mut pip = Command::new(python);
            Run::of(
                pip.args(["-m", "pip", "install", "--upgrade", "--target"])
                    .arg(&packages)
                    .args(PACKAGES),
            )
            .exits(0);
            fs::write(packages.join(".complete"), "").unwrap();
        }
        let port_file = project.folder.path().join("port");
        let mut server = project.sandbox.command(python);
        server.args(["-c", include_str!("openid_provider.py")]).arg(packages);
        let mut server = Running::of(
            server.arg(project.sandbox.variable("KEELUP_SANDBOX_CERTIFICATE")).arg(&port_file),
        );
        let port = || fs::read_to_string(&port_file).unwrap_or_default();
        wait_until("the provider", || {
            assert!(!server.has_ended(), "{}", server.printed());
            !port().is_empty()
        });
        Self { project, url: format!("https://127.0.0.1:{}", port()), _server: server }
    }

    fn post(&self, path: &str) -> String {
        let script = format!(
            "import urllib.request as r\nprint(r.urlopen('{}/{path}', data=b'').read().decode())",
            self.url
        );
        self.project.sandbox.python(&script).trim().to_owned()
    }
}

/// Someone with the kubeconfig and keelup, and with no cloud credentials.
struct Developer<'a> {
    project: &'a Project,
    name: &'static str,
    has_browser: bool,
}

impl Developer<'_> {
    fn home(&self) -> PathBuf {
        self.project.folder.path().join(self.name)
    }

    fn kubectl(&self, words: &str) -> Command {
        let (sandbox, folder) = (&self.project.sandbox, self.project.folder.path());
        let mut kubectl = Command::new("kubectl");
        kubectl.env_clear().envs(
            ["PATH", "SSL_CERT_FILE", "KEELUP_DNS_SERVER", "KEELUP_SANDBOX_PYTHON"]
                .map(|it| (it, sandbox.variable(it))),
        );
        kubectl
            .env("HOME", self.home())
            .env("WHO", self.name)
            .env("KUBECONFIG", folder.join("shared.kubeconfig"));
        kubectl.envs(self.has_browser.then(|| ("BROWSER", folder.join("browser"))));
        kubectl.args(words.split(' '));
        kubectl
    }

    fn token_file(&self) -> PathBuf {
        let files = fs::read_dir(self.home().join(".local/state/keelup/sign-in")).unwrap();
        files.map(|it| it.unwrap().path()).find(|it| it.extension().unwrap() == "json").unwrap()
    }

    fn wait_for_expiry(&self) {
        let saved: Value = serde_json::from_slice(&fs::read(self.token_file()).unwrap()).unwrap();
        let expires: jiff::Timestamp = saved["expires"].as_str().unwrap().parse().unwrap();
        wait_until("the token to expire", || jiff::Timestamp::now() > expires);
    }
}

#[test]
fn a_group_member_gets_in_another_user_does_not_and_tokens_are_refreshed() {
    let project = Project::new(ANSWERS);
    // The sandbox's DNS does not have that name.
    project.run("plan").exits(0).says(&["cannot be reached from this machine"]);
    let provider = Provider::start(&project);
    let run = |words: &str, ending: &str| {
        project.run_with(words, &[&format!("{ISSUER}={}{ending}", provider.url)])
    };
    project.without_writes(|| {
        run("apply --yes", "/")
            .exits(2)
            .says(&[ISSUER, &format!("write it exactly as {}", provider.url)]);
        run("apply --yes", "/realms/other").exits(2).says(&["has no discovery document"]);
    });
    run("plan", "")
        .exits(0)
        .says(&["http://localhost:8000 and http://localhost:18000", "kubeconfig --oidc"]);
    run("apply --yes", "")
        .exits(0)
        .says(&["Redirect URLs", "kubectl --kubeconfig shop.kubeconfig auth whoami"]);
    run("status --check", "").exits(0).says(&["1 role binding is in place"]);

    let shared = run("kubeconfig --oidc", "").exits(0).stdout;
    assert!(!shared.contains(env!("CARGO_BIN_EXE_keelup")), "{shared}");
    project.write("shared.kubeconfig", &shared);
    fs::set_permissions(project.write("browser", BROWSER), fs::Permissions::from_mode(0o755))
        .unwrap();

    let member = Developer { project: &project, name: "member", has_browser: true };
    // The API server takes a moment to fetch the issuer's keys.
    wait_until("the API server", || Run::of(&mut member.kubectl("get pods")).code == Some(0));
    Run::of(&mut member.kubectl("auth whoami")).exits(0).says(&["corp:member", "oidc:platform"]);
    Run::of(&mut member.kubectl("create configmap mine")).exits(1).says(&["forbidden"]);
    assert_eq!(fs::metadata(member.token_file()).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(provider.post("seen").contains("authorization_code"));

    let visitor = Developer { project: &project, name: "visitor", has_browser: false };
    let waiting = Running::of(&mut visitor.kubectl("get pods"));
    waiting.wait_for("and enter WXYZ-1234");
    provider.post("enter/visitor");
    waiting.finish().exits(1).says(&[r#"User "corp:visitor" cannot list resource "pods""#]);
    assert!(provider.post("seen").contains("device_code"));

    // Each refresh token works once, so these three have to take turns.
    member.wait_for_expiry();
    let together = [(); 3].map(|()| Running::of(&mut member.kubectl("get pods")));
    for kubectl in together {
        assert!(!kubectl.finish().exits(0).stderr.contains("sign in"));
    }
    assert_eq!(provider.post("seen"), "refresh_token");
    provider.post("revoke");
    member.wait_for_expiry();
    Run::of(&mut member.kubectl("get pods")).exits(0).says(&["To sign in, open"]);

    let exec = |words: &str| {
        let config: Value = serde_saphyr::from_str(&run(words, "").exits(0).stdout).unwrap();
        config["users"][0]["user"]["exec"].clone()
    };
    let kubelogin = exec("kubeconfig --oidc --plugin kubelogin");
    assert_eq!([&kubelogin["command"], &kubelogin["args"][0]], ["kubectl", "oidc-login"]);
    assert!(kubelogin["args"].as_array().unwrap().contains(&json!("--oidc-extra-scope=email")));
    assert_eq!(exec("kubeconfig --plugin cloud")["command"], "aws");
    run("kubeconfig --oidc --plugin cloud", "").exits(1).says(&["only with IAM"]);

    project.owner().run("delete clusterrolebinding keelup:sign-in:view");
    run("status --check", "").exits(1).says(&["sign-in.binding.view is missing, or differs"]);
}

#[test]
fn aks_and_rosa_have_kubeconfigs_with_no_secret() {
    let mut project = Project::new(
        "{name: atlas, target: {aks: {location: eastus, build_info: false}}, ingress: {controller: none}}",
    );
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    project.apply();
    project.run("kubeconfig --oidc").exits(1).says(&["no identity provider"]);
    project.set(&["identity.providers.corp.entra={azure_rbac: true}"]);
    project
        .run(&format!("apply --yes {}", project.with_consent("")))
        .exits(0)
        .says(&["Developers run"]);
    for (plugin, phrase) in
        [("keelup", "command: keelup"), ("kubelogin", "devicecode"), ("cloud", "azurecli")]
    {
        let config = project
            .run(&format!("kubeconfig --oidc --plugin {plugin}"))
            .exits(0)
            .says(&[phrase])
            .stdout;
        assert!(!config.contains("client-key") && !config.contains("token:"), "{config}");
    }

    project.use_answers("{name: core, target: {rosa: {region: us-east-1, network: {zones: 1}, admin: {create: false}}}}");
    project.export("SECRET", "not-a-real-secret");
    project.set(&["identity.providers.staff.github={client_id: a, client_secret: {env: SECRET}, organizations: [example-org]}"]);
    project.apply().says(&["oc login --web https://"]);
    let config =
        project.run("kubeconfig --oidc").exits(0).says(&["oc login --web https://"]).stdout;
    assert_eq!(serde_saphyr::from_str::<Value>(&config).unwrap()["users"][0]["user"], json!({}));
}
