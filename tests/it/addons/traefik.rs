//! The real Traefik, with the arguments, files and service account that keelup gives it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{TLS, ZONE, args, gateway, object, project};
use crate::support::keelup::{Project, Run, wait_until};

const RELEASE: &str = "3.7.1";
/// How long AWS can take to see that a node has lost its pod, or has got one.
const HEALTH_CHECKS: Duration = Duration::from_secs(20);
const FETCH: &str = include_str!("../../../src/sandbox/install/fetch_packages.py");

/// Answers each request with the next status, and then always with the last. None hangs up.
pub fn serve_http(listener: TcpListener, statuses: &'static [Option<u16>]) {
    thread::spawn(move || {
        let statuses = statuses.iter().chain(statuses.last().into_iter().cycle());
        for (mut stream, status) in listener.incoming().flatten().zip(statuses) {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            if let Some((status, body)) = status.zip(head.first()) {
                let length = body.len();
                let head =
                    format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}");
                write!(stream, "{head}\r\n\r\n{body}").ok();
            }
        }
    });
}

/// From conda-forge, at the first use.
fn program(project: &Project) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("traefik-{RELEASE}"));
    let marker = folder.join(".complete");
    if !marker.exists() {
        let mut fetch = Command::new(project.sandbox.variable("KEELUP_SANDBOX_PYTHON"));
        Run::of(fetch.args(["-I", "-c", FETCH]).arg(&folder).arg(format!("traefik={RELEASE}")))
            .exits(0);
        fs::write(marker, "").unwrap();
    }
    folder.join("bin/traefik")
}

/// A pod's worth of Traefik. Only its addresses and its folder are moved, to this machine.
struct Traefik {
    process: Child,
    /// By the pod's own ports.
    ports: BTreeMap<u16, u16>,
    folder: PathBuf,
}

impl Traefik {
    fn start(project: &Project, backend: u16) -> Self {
        let (admin, program) = (project.admin(), program(project));
        let folder = tempfile::tempdir_in(project.folder.path()).unwrap().keep().join("dynamic");
        let files = admin.get("configmap traefik -n traefik")["data"].take();
        let moved = |text: &str| {
            let text = text.replace("forge.git.svc:2222", &format!("127.0.0.1:{backend}"));
            text.replace("/etc/traefik/dynamic", folder.to_str().unwrap())
        };
        fs::create_dir_all(&folder).unwrap();
        let deployment = admin.get("deployment traefik -n traefik");
        for name in mounted_files(&deployment) {
            fs::write(folder.join(name), moved(files[name].as_str().unwrap())).unwrap();
        }

        let mut traefik = project.sandbox.command(program);
        let (mut ports, mut reserved) = (BTreeMap::new(), Vec::new());
        for arg in args(&deployment) {
            let Some((flag, address)) = arg.split_once(".address=:") else {
                traefik.arg(moved(arg));
                continue;
            };
            let (own, protocol) = address.split_once('/').unwrap();
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let free = listener.local_addr().unwrap();
            reserved.push(listener);
            ports.insert(own.parse().unwrap(), free.port());
            traefik.arg(format!("{flag}.address={free}/{protocol}"));
        }
        let log = fs::File::create(folder.with_file_name("traefik.log")).unwrap();
        traefik.env("KUBECONFIG", admin.kubeconfig_of("traefik", "traefik")).stdout(log);
        drop(reserved);
        Self { process: traefik.current_dir(&folder).spawn().unwrap(), ports, folder }
    }

    fn ask(&self, port: u16, (host, path): (&str, &str)) -> std::io::Result<String> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.ports[&port]))?;
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n")?;
        std::io::read_to_string(stream)
    }

    /// The reply, or why `certificate` was not presented.
    fn ask_over_tls(&self, project: &Project, host: &str, certificate: &str) -> String {
        project.sandbox.python(&format!(
            "import socket, ssl
trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
trust.load_verify_locations(cadata='''{certificate}''')
try:
    with trust.wrap_socket(socket.create_connection(('127.0.0.1', {})), server_hostname='{host}') as it:
        it.sendall(b'GET /a HTTP/1.0\\r\\nHost: {host}\\r\\n\\r\\n')
        print(it.makefile().read())
except OSError as error:
    print(error)",
            self.ports[&8443]
        ))
    }

    /// Waits until the reply at one of the pod's ports has each phrase.
    #[track_caller]
    fn assert_answers(&self, port: u16, request: (&str, &str), phrases: &[&str]) {
        wait_until(&format!("{phrases:?} from {request:?}"), || {
            self.ask(port, request)
                .is_ok_and(|reply| phrases.iter().all(|phrase| reply.contains(phrase)))
        });
    }

    /// Tells it to end, as the kubelet does, and goes on sending as the load balancer would.
    fn assert_outlasts_health_checks(self, site: (&str, &str)) {
        let process = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(process, rustix::process::Signal::TERM).unwrap();
        let signalled = Instant::now();
        while signalled.elapsed() < HEALTH_CHECKS {
            for (port, request) in [(8000, site), (9000, site), (8080, ("pod", "/ping"))] {
                let reply = self.ask(port, request).unwrap();
                assert!(reply.starts_with("HTTP/1.1 200"), "{port}: {reply}");
            }
            thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Traefik {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.with_file_name("traefik.log")).unwrap());
        }
    }
}

/// The keys of the ConfigMap that the kubelet would give the pods.
fn mounted_files(deployment: &Value) -> Vec<&str> {
    let source = &deployment["spec"]["template"]["spec"]["volumes"][2]["projected"]["sources"][0];
    let items = source["configMap"]["items"].as_array().expect("the pods get every key");
    items.iter().map(|it| it["key"].as_str().unwrap()).collect()
}

fn ingress(name: &str, class: Option<&str>, annotations: Value, port: u16) -> Value {
    let backend = json!({ "service": { "name": "site", "port": { "number": port } } });
    let paths = json!([{ "path": "/", "pathType": "Prefix", "backend": backend }]);
    let rule = json!({ "host": format!("{name}.edge.example.com"), "http": { "paths": paths } });
    let rest = json!({
        "metadata": { "annotations": annotations },
        "spec": { "ingressClassName": class, "rules": [rule] },
    });
    object("networking.k8s.io/v1", "Ingress", &format!("default/{name}"), rest)
}

#[test]
fn it_routes_redirects_forwards_and_publishes() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let backend = listener.local_addr().unwrap().port();
    serve_http(listener, &[Some(200)]);
    let mut project = project(&[
        ZONE,
        "ingress={redirect_to_www: [edge.example.com], nginx_annotations: true, default_class: true}",
        "ingress.tcp.ssh={port: 22, service: git/forge, service_port: 2222}",
        // Kubernetes lets no endpoint be on loopback, but an external name may.
        "ingress.additional_args=[--providers.kubernetesingress.allowexternalnameservices=true]",
    ]);
    project.apply();
    let admin = project.admin();
    let site = json!({ "type": "ExternalName", "externalName": "localhost", "ports": [{ "port": backend }] });
    let moved = json!({ "nginx.ingress.kubernetes.io/permanent-redirect": "http://www.edge.example.com/new" });
    admin.create(&[
        object("v1", "Service", "default/site", json!({ "spec": site })),
        ingress("www", None, json!({}), backend),
        ingress("old", Some("nginx"), moved, backend),
    ]);

    let traefik = Traefik::start(&project, backend);
    let (www, apex) = (("www.edge.example.com", "/a?b"), ("edge.example.com", "/a?b"));
    traefik.assert_answers(8080, ("pod", "/ping"), &["200 OK"]);
    traefik.assert_answers(8000, www, &["200 OK", "GET /a?b HTTP/1.1"]);
    traefik.assert_answers(8000, apex, &["301", "Location: http://www.edge.example.com/a?b"]);
    traefik.assert_answers(8000, ("old.edge.example.com", "/"), &["301", "example.com/new"]);
    traefik.assert_answers(9000, ("any", "/raw"), &["GET /raw HTTP/1.1"]);
    traefik.assert_answers(9100, ("pod", "/metrics"), &["traefik_entrypoint_requests_total"]);
    traefik.assert_answers(8080, www, &["404"]);
    // traefik/traefik 6963
    let service = admin.get("service traefik -n traefik");
    let address = |it: &Value| it["status"]["loadBalancer"]["ingress"][0]["hostname"].clone();
    assert!(address(&service).is_string());
    for name in ["ingress www", "ingress old"] {
        wait_until(name, || address(&admin.get(name)) == address(&service));
    }
    let without_tls = admin.get("deployment traefik -n traefik");
    let rollout = &without_tls["spec"];
    assert!(rollout["minReadySeconds"].as_u64() > Some(HEALTH_CHECKS.as_secs()));
    assert_eq!(rollout["template"]["spec"]["terminationGracePeriodSeconds"], 60);
    let leaving = thread::spawn(move || traefik.assert_outlasts_health_checks(www));

    // A site that is up stays on HTTP until browsers would trust the certificate.
    project.set(&[TLS]).apply().says(&["tls.redirect_http", "held back until the certificate"]);
    project.run("plan --check").exits(0);
    let admin = project.admin();
    // The old pods see the new ConfigMap at once, and would refuse HTTPS if it named a missing file.
    let files = admin.get("configmap traefik -n traefik")["data"].take();
    for name in mounted_files(&without_tls) {
        assert!(!files[name].as_str().unwrap().contains("tls.crt"), "{name}");
    }
    let certificate = admin.get("certificate keelup-wildcard -n traefik");
    assert_eq!(
        certificate["metadata"]["annotations"]["cert-manager.io/issue-temporary-certificate"],
        "true"
    );
    Traefik::start(&project, backend).assert_answers(8000, www, &["200 OK", "GET /a?b"]);
    let set_ready = |status: &str| {
        admin.set_status(
            "certificate keelup-wildcard -n traefik",
            json!({ "conditions": [{ "type": "Ready", "status": status }] }),
        );
    };
    set_ready("True");
    project.apply();
    // Browsers remember a redirect, so it is never taken back.
    set_ready("False");
    project.run("plan --check").exits(0);

    // It may start before cert-manager has filled the Secret, and must notice when it does.
    let traefik = Traefik::start(&project, backend);
    traefik.assert_answers(8000, www, &["301", "Location: https://www.edge.example.com/a?b"]);
    let issued =
        rcgen::generate_simple_self_signed(["*.edge.example.com".into(), apex.0.into()]).unwrap();
    fs::write(traefik.folder.join("tls.key"), issued.signing_key.serialize_pem()).unwrap();
    fs::write(traefik.folder.join("tls.crt"), issued.cert.pem()).unwrap();
    let over_tls = |host: &str| traefik.ask_over_tls(&project, host, &issued.cert.pem());
    wait_until("the certificate", || over_tls(www.0).contains("GET /a HTTP/1.1"));
    assert!(over_tls(apex.0).contains("Location: https://www.edge.example.com/a"));
    leaving.join().unwrap();
}

/// `KEELUP_GATEWAY_API` names a file with the real definitions.
#[test]
#[ignore = "needs Gateway API's own definitions"]
fn it_routes_an_httproute_over_https() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let backend = listener.local_addr().unwrap().port();
    serve_http(listener, &[Some(200)]);
    let file = std::env::var("KEELUP_GATEWAY_API").unwrap();
    let sha256 = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(fs::read(&file).unwrap()));
    let project = project(&[
        ZONE,
        TLS,
        gateway::ON,
        &format!("ingress.gateway_definitions={{file: '{file}', sha256: '{sha256}'}}"),
    ]);
    project.apply();
    project.run("plan --check").exits(0);

    let (admin, host) = (project.admin(), "shop.edge.example.com");
    // Kubernetes lets no IP endpoint be on loopback, but takes the same address as a name.
    let slice = json!({
        "metadata": { "labels": { "kubernetes.io/service-name": "site" } },
        "addressType": "FQDN",
        "endpoints": [{ "addresses": ["127.0.0.1"], "conditions": { "ready": true } }],
        "ports": [{ "name": "", "port": backend }],
    });
    admin.create(&[
        object(
            "v1",
            "Service",
            "default/site",
            json!({ "spec": { "ports": [{ "port": backend }] } }),
        ),
        object("discovery.k8s.io/v1", "EndpointSlice", "default/site", slice),
        gateway::route(backend),
    ]);
    let issued = rcgen::generate_simple_self_signed(["*.edge.example.com".into()]).unwrap();
    let (certificate, key) = (issued.cert.pem(), issued.signing_key.serialize_pem());
    let filled = json!({ "stringData": { "tls.crt": certificate, "tls.key": key } });
    admin.run(&format!("patch secret keelup-wildcard -n traefik -p '{filled}'"));

    // A listener has to name its entry point's port, which is another one on this machine.
    let traefik = Traefik::start(&project, backend);
    fs::write(traefik.folder.join("tls.key"), key).unwrap();
    fs::write(traefik.folder.join("tls.crt"), &certificate).unwrap();
    let listeners = admin.get("gateway traefik -n traefik")["spec"]["listeners"].take();
    let moved = listeners.as_array().unwrap().iter().enumerate().map(|(index, it)| {
        let port = traefik.ports[&u16::try_from(it["port"].as_u64().unwrap()).unwrap()];
        json!({ "op": "replace", "path": format!("/spec/listeners/{index}/port"), "value": port })
    });
    admin.run(&format!(
        "patch gateway traefik -n traefik --type json -p '{}'",
        Value::from_iter(moved)
    ));

    wait_until("the route", || {
        traefik.ask_over_tls(&project, host, &certificate).contains("GET /a HTTP/1.1")
    });
    traefik.assert_answers(
        8000,
        (host, "/a"),
        &["301", "Location: https://shop.edge.example.com/a"],
    );
    // external-dns publishes a route only if it is accepted, and at its Gateway's address.
    let balancer = admin.get("service traefik -n traefik")["status"]["loadBalancer"]["ingress"][0]
        ["hostname"]
        .take();
    wait_until("the address", || {
        admin.get("gateway traefik -n traefik")["status"]["addresses"][0]["value"] == balancer
    });
    admin.run(r#"wait httproute/shop --for 'jsonpath={.status.parents[0].conditions[?(@.type=="Accepted")].status}=True'"#);
    drop(traefik);
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(admin.keelups_objects(), [""; 0]);
}
