//! DNS, ingress and TLS, through the real binary and a real API server.

mod answers;
mod clouds;
mod delegation;
mod departures;
mod existing;
mod gateway;
mod gitops;
mod live_cluster;
mod manifests;
mod options;
mod owner_id;
mod rendered;
mod rights;
mod risks;
mod rollouts;
mod sign_in;
mod sources;
mod status;
mod tls;
mod traefik;

use std::fs;

use serde_json::{Value, json};

use crate::support::keelup::{Project, Run};

const FULL: &str = include_str!("../../answers/existing-full.yaml");
/// Traefik alone.
const BARE: &str = "{name: edge, target: {existing: {context: sandbox}}}";
const ZONE: &str =
    "dns={zones: {main: {domain: edge.example.com}}, external_dns: {provider: google}}";
const TLS: &str = "tls={enabled: true, solver: {google: {project: edge-dns}}}";
const NO_INGRESS: &str = "ingress.controller=none";

fn project(settings: &[&str]) -> Project {
    let mut project = Project::new(BARE);
    project.set(settings);
    project
}

/// kubectl for a cluster's administrator.
struct Admin<'a> {
    project: &'a Project,
    kubeconfig: String,
}

impl Project {
    /// Of the context `sandbox`.
    fn admin(&self) -> Admin<'_> {
        Admin { project: self, kubeconfig: self.sandbox.variable("KUBECONFIG").into() }
    }

    /// Of the cluster that keelup built.
    fn owner(&self) -> Admin<'_> {
        let kubeconfig = self.write("kubeconfig", &self.run("kubeconfig").exits(0).stdout);
        Admin { project: self, kubeconfig }
    }

    /// One command with further answers, each given as `PATH=VALUE`.
    fn run_with(&self, words: &str, settings: &[&str]) -> Run {
        Run::of(self.command(words).args(settings.iter().flat_map(|it| ["--set", it])))
    }

    /// Asserts that with these answers the plan stops, and has each risk: its address and kind,
    /// and a phrase of its message.
    #[track_caller]
    fn assert_risks(&self, settings: &[&str], risks: &[(&str, &str)]) {
        let plan = self.run_with("plan --output json", settings).exits(2).json();
        let mut found = Vec::new();
        for change in plan["changes"].as_array().unwrap() {
            for risk in change["risks"].as_array().into_iter().flatten() {
                let [address, kind, message] =
                    [&change["address"], &risk["kind"], &risk["message"]]
                        .map(|it| it.as_str().unwrap());
                found.push((format!("{address} {kind}"), message));
            }
        }
        for (what, phrase) in risks {
            assert!(
                found.iter().any(|it| it.0 == *what && it.1.contains(phrase)),
                "{what}: {phrase} is not in {found:#?}"
            );
        }
    }

    /// Gives the file's path.
    fn write(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

impl Admin<'_> {
    #[track_caller]
    fn run(&self, words: &str) -> Run {
        let mut kubectl = self.project.sandbox.command("kubectl");
        kubectl.env("KUBECONFIG", &self.kubeconfig).arg("--cache-dir=");
        Run::of(kubectl.args(shlex::split(words).unwrap())).exits(0)
    }

    #[track_caller]
    fn get(&self, words: &str) -> Value {
        self.run(&format!("get {words} -o json")).json()
    }

    /// Gives the objects as the server returns them.
    #[track_caller]
    fn create(&self, objects: &[Value]) -> Vec<Value> {
        let list = json!({ "apiVersion": "v1", "kind": "List", "items": objects });
        let file = self.project.write("objects.json", &list.to_string());
        let printed = self.run(&format!("create --validate=false -f {file} -o json")).stdout;
        serde_json::Deserializer::from_str(&printed).into_iter().map(Result::unwrap).collect()
    }

    #[track_caller]
    fn set_status(&self, object: &str, status: Value) {
        let patch = json!({ "status": status });
        self.run(&format!("patch {object} --subresource=status --type=merge -p '{patch}'"));
    }

    /// A kubeconfig with a service account's token, and no other credentials.
    fn kubeconfig_of(&self, namespace: &str, account: &str) -> String {
        let mut config = self.run("config view --raw -o json").json();
        let token = self.run(&format!("create token {account} -n {namespace}")).stdout;
        config["users"][0]["user"] = json!({ "token": token.trim() });
        self.project.write(&format!("{account}.kubeconfig"), &config.to_string())
    }

    /// The kind and name of each object that has keelup's label.
    fn keelups_objects(&self) -> Vec<String> {
        let kinds = "ns,cm,secret,sa,svc,deploy,ing,ingressclass,pdb,crd,role,rolebinding,\
            clusterrole,clusterrolebinding,mutatingwebhookconfigurations,validatingwebhookconfigurations";
        let words = format!("get {kinds} -A -l app.kubernetes.io/managed-by=keelup -o name");
        self.run(&words).stdout.lines().map(str::to_owned).collect()
    }

    /// Asserts that these are all the Deployments, and that each runs under `restricted`.
    #[track_caller]
    fn assert_restricted(&self, wanted: &[&str]) {
        let (deployments, namespaces) = (self.get("deployments -A"), self.get("namespaces"));
        let mut found = Vec::new();
        for deployment in items(&deployments) {
            let [namespace, name] =
                ["namespace", "name"].map(|key| deployment["metadata"][key].as_str().unwrap());
            let home = items(&namespaces).iter().find(|it| it["metadata"]["name"] == namespace);
            let labels = &home.unwrap()["metadata"]["labels"];
            assert_eq!(labels["pod-security.kubernetes.io/enforce"], "restricted", "{namespace}");
            assert!(
                deployment["status"]["readyReplicas"].as_u64()
                    >= deployment["spec"]["replicas"].as_u64()
            );
            found.push(format!("{namespace}/{name}"));
        }
        assert_eq!(found, wanted);
    }
}

fn items(list: &Value) -> &[Value] {
    list["items"].as_array().unwrap()
}

fn container(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

fn args(deployment: &Value) -> Vec<&str> {
    container(deployment)["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect()
}

/// An object at `path`, which is a name, or a namespace and a name.
fn object(api_version: &str, kind: &str, path: &str, mut rest: Value) -> Value {
    (rest["apiVersion"], rest["kind"]) = (api_version.into(), kind.into());
    let (namespace, name) = path.rsplit_once('/').map_or((None, path), |it| (Some(it.0), it.1));
    (rest["metadata"]["namespace"], rest["metadata"]["name"]) = (namespace.into(), name.into());
    rest
}
