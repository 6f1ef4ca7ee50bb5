//! The few outputs that `status` and the summary of a run show.

use std::collections::BTreeMap;

use crate::answers::{Answers, Target};
use crate::engine::{Address, Output, Outputs};
use crate::providers::ocm::RouterRecord;
use crate::providers::openid::REDIRECT_URLS;
use crate::targets::addresses;

/// The hint of a zone's name servers while only the user can delegate to them.
pub const TO_DELEGATE: &str = "delegate to these at the registrar or in the parent zone";

const FOR_MORE: &str = "`keelup output` prints this, and the ids that other tools attach to";

#[derive(Clone, Copy)]
pub struct Resources<'a>(pub &'a BTreeMap<Address, Outputs>);

impl<'a> Resources<'a> {
    pub fn value(self, address: &str, name: &str) -> Option<&'a str> {
        Some(self.0.get(&Address::new(address))?.get(name)?)
    }

    /// The output `name` of the resource at `address`, if it has one.
    pub fn output(self, key: &str, label: &str, address: &str, name: &str) -> Option<Output> {
        let value = self.value(address, name)?.to_owned();
        Some(Output { key: key.to_owned(), label: label.to_owned(), value, hint: None })
    }

    fn has(self, address: &str) -> bool {
        self.value(address, "id").is_some()
    }

    /// The cluster's endpoints, and the outputs needed to set up DNS for them.
    pub fn endpoints(self, answers: &Answers) -> Vec<Output> {
        self.endpoints_with(self.value(addresses::CLUSTER, "endpoint"), answers)
    }

    pub fn endpoints_with(self, api: Option<&str>, answers: &Answers) -> Vec<Output> {
        let api = api.map(|url| Output {
            key: "api_endpoint".to_owned(),
            label: "Kubernetes API".to_owned(),
            value: url.to_owned(),
            hint: None,
        });
        let service = format!("{}.service", addresses::proxy(&answers.ingress));
        let balancer =
            |address, name| self.output("ingress_address", "Ingress address", address, name);
        // The inventory omits a router's Service, but has the DNS record that points to it.
        let ingress =
            balancer(&service, "address").or_else(|| balancer(RouterRecord::ADDRESS, "target"));
        let for_udp = format!("{}.udp-service", addresses::proxy(&answers.ingress));
        let url = answers.main_host().filter(|_| ingress.is_some()).map(|host| Output {
            key: "url".to_owned(),
            label: "URL".to_owned(),
            value: format!("{}://{host}/", answers.url_scheme()),
            hint: Some(
                "run `keelup status --wait 15m` with the same answers to check DNS, TLS and ingress".to_owned(),
            ),
        });
        let udp = self.output("udp_address", "Address for UDP", &for_udp, "address");
        let fixed = [api, ingress, udp, url].into_iter().flatten();
        let mut all = Vec::from_iter(
            fixed
                .chain(self.sign_in(answers))
                .chain(self.name_servers(answers))
                .chain(self.external_dns(answers)),
        );
        if let Some(first) = all.iter_mut().find(|it| it.hint.is_none()) {
            first.hint = Some(FOR_MORE.to_owned());
        }
        all
    }

    fn sign_in(self, answers: &Answers) -> Vec<Output> {
        if answers.identity.providers.is_empty() || !self.has(addresses::CLUSTER) {
            return Vec::new();
        }
        let output = |key: &str, label: &str, value: String, hint: &str| Output {
            key: format!("sign_in.{key}"),
            label: label.to_owned(),
            value,
            hint: Some(hint.to_owned()),
        };
        let command = match self.value(addresses::CLUSTER, "endpoint") {
            Some(api)
                if matches!(answers.target, Target::Rosa(_))
                    && answers.token_issuer().is_none() =>
            {
                output(
                    "command",
                    "Developers run",
                    format!("oc login --web {api}"),
                    "it opens the cluster's sign-in page",
                )
            }
            _ => {
                let command =
                    format!("kubectl --kubeconfig {}.kubeconfig auth whoami", answers.name);
                output(
                    "command",
                    "Developers run",
                    command,
                    "`keelup kubeconfig --oidc` prints that file, which holds no secret",
                )
            }
        };
        let redirects = answers.token_issuer().map(|_| {
            output(
                "redirect_urls",
                "Redirect URLs",
                REDIRECT_URLS.join(" "),
                "register these at the provider, for a public client",
            )
        });
        redirects.into_iter().chain([command]).collect()
    }

    fn name_servers(self, answers: &Answers) -> impl Iterator<Item = Output> {
        answers.dns.zones.iter().filter_map(move |(name, zone)| {
            let (key, label) =
                (format!("name_servers.{name}"), format!("Name servers for {}", zone.domain));
            let output = self.output(&key, &label, &addresses::zone(name), "name_servers")?;
            let hint = match self.has(&addresses::delegation(name)) {
                true => "the parent zone delegates to these",
                false => TO_DELEGATE,
            };
            Some(Output { hint: Some(hint.to_owned()), ..output })
        })
    }

    /// The service account that a user-provided cloud identity has to trust.
    fn external_dns(self, answers: &Answers) -> Vec<Output> {
        let is_there = self.has("dns.service-account");
        let Some(settings) = answers.dns.controller().filter(|_| is_there) else {
            return Vec::new();
        };
        let output = |(name, value): (&str, &String)| Output {
            key: format!("external_dns.{}", name.replace(' ', "_")),
            label: format!("external-dns's {name}"),
            value: value.clone(),
            hint: None,
        };
        [("namespace", &settings.namespace), ("service account", &settings.name)].map(output).into()
    }
}
