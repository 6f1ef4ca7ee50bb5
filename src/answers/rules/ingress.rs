//! Rules for the ingress controller, and for patches.

use std::collections::HashSet;

use crate::answers::problem::Report;
use crate::answers::{Answers, HostCloud, Ingress, IngressController, KeyPath, Target};

/// A network load balancer allows 50 listeners, and two are for HTTP and HTTPS.
const MAX_FORWARDS: usize = 48;
/// ingress-nginx listens on these itself, and skips a forward from one with only a line in its log.
const NGINX_PORTS: [u16; 8] = [80, 442, 443, 8181, 10245, 10246, 10247, 10254];
/// Earlier releases let whoever may write an Ingress run code and read every Secret.
const OLDEST_NGINX: [u32; 3] = [1, 15, 1];

fn key(below: &str) -> KeyPath {
    KeyPath::dotted("ingress").child(below)
}

pub(super) fn check(answers: &Answers, report: &mut Report) {
    check_patches(answers, report);
    let ingress = &answers.ingress;
    if !ingress.runs_proxy() {
        return;
    }
    check_forwards(ingress, report);
    check_hosts(answers, report);
    if ingress.controller == IngressController::Nginx {
        check_nginx(ingress, report);
    }
    if ingress.gateway_api
        && ingress.gateway_definitions.install
        && matches!(answers.target, Target::Rosa(_))
    {
        report.error(
            &key("gateway_api"),
            "needs Gateway API's definitions, which OpenShift manages itself and lets nobody else install",
            "if your cluster's own are v1.5 or later, set ingress.gateway_definitions.install to false; otherwise use Ingresses or Routes",
        );
    }
    let is_cloud_unknown =
        matches!(&answers.target, Target::Existing(it) if it.cloud == HostCloud::Other);
    if ingress.internal && is_cloud_unknown && ingress.annotations.is_empty() {
        report.error(
            &key("internal"),
            "needs a different annotation in each cloud, so the load balancer could be public",
            "set target.existing.cloud, or give the annotation under ingress.annotations",
        );
    }
}

fn check_forwards(ingress: &Ingress, report: &mut Report) {
    let is_nginx = ingress.controller == IngressController::Nginx;
    for (protocol, forwards) in [("tcp", &ingress.tcp), ("udp", &ingress.udp)] {
        if forwards.len() > MAX_FORWARDS {
            report.error(
                &key(protocol),
                "has too many ports",
                format!("keep at most {MAX_FORWARDS}"),
            );
        }
        let mut seen = HashSet::new();
        for (name, forward) in forwards {
            let (path, port) = (key(protocol).child(name).child("port"), forward.port);
            let is_web = protocol == "tcp" && [80, 443].contains(&port);
            if is_web || (is_nginx && NGINX_PORTS.contains(&port)) {
                let message = format!("is {port}, which the controller uses itself");
                report.error(&path, message, "choose another port");
            } else if !seen.insert(port) {
                report.error(&path, format!("is {port}, which is listed twice"), "keep one");
            } else if !ingress.internal && ingress.source_ranges.is_empty() {
                let message = format!("opens port {port} to the whole internet");
                report.warn(&path, message, "to restrict it, set ingress.source_ranges");
            }
        }
    }
}

fn check_hosts(answers: &Answers, report: &mut Report) {
    let ingress = &answers.ingress;
    for (option, hosts) in
        [("hosts", &ingress.hosts), ("redirect_to_www", &ingress.redirect_to_www)]
    {
        for (index, host) in hosts.iter().enumerate() {
            let path = key(option).child(index);
            if option == "redirect_to_www" && host.starts_with("www.") {
                report.error(&path, "starts with www", "write the domain that is redirected from");
            } else if !answers.gets_record(host) {
                let fix = "point it at the load balancer yourself, or have external-dns serve its zone with the `service` source";
                report.warn(&path, "will get no DNS record", fix);
            }
        }
    }
}

fn check_nginx(ingress: &Ingress, report: &mut Report) {
    report.warn(
        &key("controller"),
        "is ingress-nginx, which was retired in March 2026 and has unfixed vulnerabilities",
        "prefer traefik: with ingress.nginx_annotations it serves the same Ingresses",
    );
    if ingress.image.as_deref().and_then(version_of).is_some_and(|it| it < OLDEST_NGINX.into()) {
        let message = "is older than v1.15.1, so any Ingress could inject configuration";
        report.error(&key("image"), message, "use v1.15.1");
    }
    let snippets = "allow-snippet-annotations";
    if ingress.config.get(snippets).is_some_and(|it| !it.eq_ignore_ascii_case("false")) {
        let message = "would let whoever may write an Ingress read every Secret";
        report.error(&key("config").child(snippets), message, "remove it");
    }
}

/// The numbers in an image's tag, if it is a version.
fn version_of(image: &str) -> Option<Vec<u32>> {
    let (_, tag) = image.split('@').next()?.rsplit('/').next()?.split_once(':')?;
    let numbers = tag.trim_start_matches('v').split('-').next()?.split('.');
    numbers.map(|number| number.parse().ok()).collect()
}

/// Patch addresses are checked later, against the blueprint.
fn check_patches(answers: &Answers, report: &mut Report) {
    let identity = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"];
    for (address, patch) in &answers.patches {
        if let Some(field) = identity.iter().find(|pointer| patch.touches(pointer)) {
            let message =
                format!("sets {}, which identifies the object", field[1..].replace('/', "."));
            report.error(&KeyPath::dotted("patches").child(address), message, "leave it out");
        }
    }
}
