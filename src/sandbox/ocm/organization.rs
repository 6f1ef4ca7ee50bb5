//! The signed-in user and their organisation: terms, billing accounts and the linked OCM role.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    document::Field,
    error::{Answer, NO_CONTENT, OcmError, not_found, require},
    request::Request,
    roles::Environment,
    shape::Shape::{self, Flag, Kind, Object, Text},
};
use crate::{aws::Account, settings::Settings};

pub const USERNAME: &str = "operator";
pub const ORGANIZATION: &str = "1SandboxOrganization0000000";
const EXTERNAL_ID: &str = "12345678";
const USER: &str = "1SandboxUser000000000000000";
const ROLE_LABEL: &str = "sts_ocm_role";
const TERMS_URL: &str = "https://www.redhat.com/wapps/tnc/ackrequired?site=ocm&event=register";

const LABEL: Shape = Kind("Label", &[("key*", Text), ("value*", Text), ("internal", Flag)]);
const TERMS_REVIEW: Shape =
    Object(&[("event_code", Text), ("site_code", Text), ("check_optional_terms", Flag)]);

#[derive(Default)]
pub struct Organization {
    /// What clients have set, and removed.
    labels: BTreeMap<String, Option<String>>,
}

impl Organization {
    pub async fn serve(&mut self, account: &Account, request: &Request) -> Answer {
        let settings = account.settings();
        let route = request.route.strip_prefix("/api/accounts_mgmt/v1/").unwrap_or_default();
        if route.starts_with("organizations/") && request.id(0) != ORGANIZATION {
            return Err(not_found("Organization", request.id(0)));
        }
        match (request.method.as_str(), route) {
            ("GET", "current_account") => Ok((200, user())),
            ("GET", "organizations/{id}") => Ok((200, organization(&settings))),
            ("GET", "organizations/{id}/quota_cost") => quota_cost(&settings, request),
            (_, "organizations/{id}/labels" | "organizations/{id}/labels/{id}") => {
                self.serve_labels(account, request).await
            }
            _ => Err(OcmError::not_served(request.action())),
        }
    }

    async fn serve_labels(&mut self, account: &Account, request: &Request) -> Answer {
        let labels = self.labels(account).await?;
        let label = |key: &str, value: &str| json!({"kind": "Label", "id": key, "key": key, "value": value, "internal": false});
        let (key, body) = (request.id(1), &request.body);
        match (request.method.as_str(), labels.get(key)) {
            ("GET", _) if key.is_empty() => {
                let all = labels.iter().map(|(key, value)| label(key, value));
                request.search("Label", "key value", all.collect())
            }
            // This replaces the value, so a client that does not append unlinks the other roles.
            ("POST", _) if key.is_empty() => {
                LABEL.check(body)?;
                let (key, value) = (body["key"].text(), body["value"].text());
                self.labels.insert(key.into(), Some(value.into()));
                Ok((201, label(key, value)))
            }
            (_, None) => Err(not_found("Label", key)),
            ("GET", Some(value)) => Ok((200, label(key, value))),
            ("PATCH", Some(value)) => {
                let after = LABEL.patched(&label(key, value), body, &["key", "value"])?;
                self.labels.insert(key.into(), Some(after["value"].text().into()));
                Ok((200, after))
            }
            ("DELETE", _) => {
                self.labels.insert(key.into(), None);
                Ok(NO_CONTENT)
            }
            _ => Err(OcmError::not_served(request.action())),
        }
    }

    async fn labels(&self, account: &Account) -> Answer<BTreeMap<String, String>> {
        let mut labels = self.labels.clone();
        if account.settings().ocm_role_linked && !labels.contains_key(ROLE_LABEL) {
            let role = json!({
                "name": format!("ManagedOpenShift-OCM-Role-{EXTERNAL_ID}"),
                "trust": Environment::of(&account.settings()).ocm_role_trust(),
            });
            labels.insert(ROLE_LABEL.into(), Some(account.ask("ensure_ocm_role", role).await?));
        }
        Ok(labels.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
    }

    /// Checks the prerequisites for a cluster in `account`: accepted terms and a linked OCM role.
    pub async fn check_ready(&self, account: &Account) -> Answer<()> {
        if !account.settings().terms_accepted {
            return Err(OcmError::new(451, format!("You must accept the terms at {TERMS_URL}")));
        }
        let labels = self.labels(account).await?;
        let mut linked = labels.get(ROLE_LABEL).into_iter().flat_map(|arns| arns.split(','));
        require(
            linked.any(|arn| arn.contains(&format!("::{}:role/", account.id))),
            format!("No OCM role of AWS account '{}' is linked to the organization", account.id),
        )
    }
}

pub fn review_terms(settings: &Settings, request: &Request) -> Answer {
    TERMS_REVIEW.check(&request.body)?;
    let is_due = !settings.terms_accepted;
    let mut review =
        json!({"account_id": USER, "terms_available": is_due, "terms_required": is_due});
    if is_due {
        review["redirect_url"] = TERMS_URL.into();
    }
    Ok((200, review))
}

pub fn check_billing_account(settings: &Settings, id: &Value) -> Answer<()> {
    if settings.fedramp {
        return require(id.is_null(), "Attribute 'aws.billing_account_id' is not allowed here");
    }
    require(id.is_set(), "Attribute 'aws.billing_account_id' is required")?;
    require(
        billing_accounts(settings).iter().any(|linked| id == linked),
        format!("Billing account {} is not linked to the organization", id.text()),
    )
}

fn billing_accounts(settings: &Settings) -> Vec<String> {
    let own = (!settings.fedramp).then(|| settings.account.clone());
    settings.billing_accounts.clone().unwrap_or_else(|| own.into_iter().collect())
}

fn user() -> Value {
    let organization = json!({
        "kind": "Organization", "id": ORGANIZATION, "external_id": EXTERNAL_ID, "name": "Sandbox",
    });
    json!({
        "kind": "Account",
        "id": USER,
        "username": USERNAME,
        "email": "operator@example.com",
        "organization": organization,
    })
}

fn organization(settings: &Settings) -> Value {
    let mut organization = user()["organization"].take();
    organization["capabilities"] = json!([{
        "name": "capability.organization.bypass_pids_limits",
        "value": settings.bypass_pids_limits.to_string(),
        "inherited": false,
    }]);
    organization
}

fn quota_cost(settings: &Settings, request: &Request) -> Answer {
    let cost = |quota: &str, accounts: Vec<(&str, String)>| {
        let mut cost = json!({
            "kind": "QuotaCost",
            "organization_id": ORGANIZATION,
            "quota_id": quota,
            "allowed": 2020,
            "consumed": 0,
        });
        if request.flag("fetchCloudAccounts") && !accounts.is_empty() {
            let account = |(cloud, id)| json!({"cloud_provider_id": cloud, "cloud_account_id": id});
            cost["cloud_accounts"] = accounts.into_iter().map(account).collect();
        }
        cost
    };
    // The account of another marketplace comes first, for a client that does not filter.
    let mut accounts = vec![("rhm", "sandbox-marketplace".to_owned())];
    accounts.extend(billing_accounts(settings).into_iter().map(|id| ("aws", id)));
    let costs =
        vec![cost("cluster|byoc|osd", Vec::new()), cost("cluster|byoc|moa|marketplace", accounts)];
    request.search("QuotaCost", "quota_id allowed consumed", costs)
}
