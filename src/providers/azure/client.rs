//! The ARM client. It sends each write once, never waits, and follows no link to another host.

use std::sync::atomic::AtomicBool;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::operations::Operations;
use super::passwords::Passwords;
use super::response::{Response, call};
use super::{AksTaggedResource, Cloud, ClusterId, SignIn, fault, items, replies, text, variable};
use crate::engine::{Address, Fault, PendingReply, StateFolder, may_write, retry_read};

pub const RESOURCES_VERSION: &str = "2025-04-01";
pub(super) const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";
pub(super) const ARM_NAME: &str = "Azure Resource Manager";

pub struct Options<'a> {
    pub cloud: Cloud,
    pub sign_in: SignIn,
    pub subscription: Option<&'a str>,
    pub partner_id: Option<&'a str>,
    /// Existing resources on which roles are granted, which may be in other subscriptions.
    pub external_scopes: Vec<String>,
}

pub struct Azure {
    pub cluster_id: ClusterId,
    pub subscription: String,
    /// The Entra ID tenant of the subscription.
    pub tenant: String,
    /// The claims of the caller's token.
    pub caller: Value,
    pub sign_in: SignIn,
    pub passwords: Passwords,
    pub has_custom_endpoint: bool,
    pub aks_tagged: Vec<AksTaggedResource>,
    /// This run has given the caller a role in the cluster.
    pub has_granted_access: AtomicBool,
    pub(super) external_scopes: Vec<String>,
    pub(super) operations: Operations,
    pub(super) cloud: Cloud,
    /// Read once, because destroy deletes the resources that it is read from.
    pub(super) record_owner: OnceCell<Option<String>>,
    origin: Url,
    user_agent: String,
}

impl Azure {
    pub async fn connect(
        cluster_id: ClusterId,
        options: Options<'_>,
        folder: &StateFolder,
    ) -> Result<Self, Fault> {
        let Options { cloud, sign_in, subscription, partner_id, external_scopes } = options;
        let endpoint = std::env::var("ARM_ENDPOINT").ok().filter(|it| !it.is_empty());
        let origin = Url::parse(endpoint.as_deref().unwrap_or(cloud.resource_manager)).ok();
        let origin = origin.filter(|url| url.scheme() == "https").ok_or_else(|| {
            Fault::permanent("ARM_ENDPOINT is not an https URL").advise("correct or unset it")
        })?;
        let partner = partner_id.map(str::to_owned).or_else(|| variable("PARTNER_ID"));
        let partner = partner.map(|id| format!(" pid-{id}")).unwrap_or_default();
        let mut azure = Self {
            cluster_id,
            subscription: String::new(),
            tenant: String::new(),
            caller: sign_in.claims(cloud.scope).await?,
            sign_in,
            passwords: Passwords::new(folder),
            has_custom_endpoint: endpoint.is_some(),
            aks_tagged: Vec::new(),
            has_granted_access: AtomicBool::new(false),
            external_scopes,
            operations: Operations::load(folder),
            cloud,
            record_owner: OnceCell::new(),
            origin,
            user_agent: format!("keelup/{}{partner}", env!("CARGO_PKG_VERSION")),
        };
        let wanted = subscription.map(str::to_owned).or_else(|| variable("SUBSCRIPTION_ID"));
        let found = azure.find_subscription(wanted.as_deref()).await?;
        let found: replies::Subscription = replies::parse(&found)?;
        (azure.subscription, azure.tenant) =
            (found.subscription_id.to_lowercase(), found.tenant_id);
        // A cluster with the same name in another subscription must neither share these secrets nor
        // lose its own.
        azure.passwords = Passwords::new(&folder.child(&azure.subscription));
        Ok(azure)
    }

    async fn find_subscription(&self, wanted: Option<&str>) -> Result<Value, Fault> {
        let mut all = self.list("/subscriptions", SUBSCRIPTIONS_VERSION).await?;
        let describe =
            |it: &Value| format!("{} ({})", text(it, "/subscriptionId"), text(it, "/displayName"));
        let seen = all.iter().map(describe).collect::<Vec<_>>().join(", ");
        all.retain(|it| wanted.is_none_or(|id| super::same(id, text(it, "/subscriptionId"))));
        let problem = match (all.as_slice(), wanted) {
            ([only], _) => return Ok(only.clone()),
            (_, Some(id)) => format!("the credentials have no access to the subscription {id}"),
            ([], None) => "the credentials have no access to any subscription".to_owned(),
            (_, None) => "the credentials have access to several subscriptions".to_owned(),
        };
        let choices =
            if seen.is_empty() { "a subscription in which they have a role" } else { &seen };
        Err(Fault::permanent(problem)
            .advise(format!("set target.aks.subscription or AZURE_SUBSCRIPTION_ID to: {choices}")))
    }

    /// The address of a resource that was handed to AKS and has lost its own tags.
    pub(super) fn address_of_retagged(&self, resource: &Value) -> Option<Address> {
        self.aks_tagged.iter().find_map(|it| it.address_if_retagged(&self.cluster_id, resource))
    }

    /// A path within the subscription.
    pub fn path(&self, rest: &str) -> String {
        format!("/subscriptions/{}{rest}", self.subscription)
    }

    pub async fn get(&self, path: &str, version: &str) -> Result<Option<Value>, Fault> {
        let response = self.read(&versioned(path, version)).await?;
        if response.is_absent() {
            return Ok(None);
        }
        let body = response.body;
        if body.is_object() { Ok(Some(body)) } else { Err(Fault::incomplete("a document")) }
    }

    /// Every page of a collection. One whose parent does not exist is empty.
    pub async fn list(&self, path: &str, version: &str) -> Result<Vec<Value>, Fault> {
        Ok(self.list_if_present(path, version).await?.unwrap_or_default())
    }

    pub(super) async fn list_if_present(
        &self,
        path: &str,
        version: &str,
    ) -> Result<Option<Vec<Value>>, Fault> {
        let (mut all, mut next) = (Vec::new(), versioned(path, version));
        let mut visited = std::collections::HashSet::new();
        while !next.is_empty() && visited.insert(next.clone()) {
            let response = self.read(&next).await?;
            if response.is_absent() && visited.len() == 1 {
                return Ok(None);
            }
            let page = response.accepted()?.body;
            if !page.is_object() {
                return Err(Fault::incomplete("a list"));
            }
            all.extend_from_slice(items(&page, "/value"));
            next = text(&page, "/nextLink").to_owned();
        }
        Ok(Some(all))
    }

    /// A reply that succeeded, or says that the resource is absent.
    pub(super) async fn read(&self, link: &str) -> Result<Response, Fault> {
        retry_read(ARM_NAME, || async {
            let response = self.look(link).await?;
            if response.is_absent() { Ok(response) } else { response.accepted() }
        })
        .await
    }

    /// A read-only POST.
    pub async fn ask(
        &self,
        path: &str,
        version: &str,
        body: Option<&Value>,
    ) -> Result<Value, Fault> {
        let ask = || async {
            let request = self.request(Method::POST, &versioned(path, version), body).await?;
            Ok(self.send(request).await?.accepted()?.body)
        };
        retry_read(ARM_NAME, ask).await
    }

    pub(super) async fn write(
        &self,
        method: Method,
        target: (&str, &str),
        body: Option<&Value>,
        condition: Option<(&str, &str)>,
    ) -> Result<Response, Fault> {
        let is_deletion = method == Method::DELETE;
        let response = self.attempt(method, target, body, condition).await?;
        if is_deletion && response.is_absent() { Ok(response) } else { response.accepted() }
    }

    /// One write, whatever its status.
    pub(super) async fn attempt(
        &self,
        method: Method,
        (path, version): (&str, &str),
        body: Option<&Value>,
        condition: Option<(&str, &str)>,
    ) -> Result<Response, Fault> {
        let mut request = self.request(method, &versioned(path, version), body).await?;
        if let Some((name, value)) = condition {
            request = request.header(name, value);
        }
        may_write()?;
        let _pending = PendingReply::from(ARM_NAME);
        self.send(request).await
    }

    /// One GET, whatever its status. `link` is a path, or a URL that ARM gave.
    pub(super) async fn look(&self, link: &str) -> Result<Response, Fault> {
        self.send(self.request(Method::GET, link, None).await?).await
    }

    /// One GET of a service that has a host and tokens of its own.
    pub(super) async fn get_from(&self, url: Url, scope: &str) -> Result<Response, Fault> {
        self.send(self.signed(Method::GET, url, scope).await?).await
    }

    pub(super) fn is_own_origin(&self, url: &Url) -> bool {
        url.origin() == self.origin.origin()
    }

    async fn request(
        &self,
        method: Method,
        link: &str,
        body: Option<&Value>,
    ) -> Result<RequestBuilder, Fault> {
        let url = self.origin.join(link).ok().filter(|url| self.is_own_origin(url));
        let url = url.ok_or_else(|| {
            Fault::permanent("Azure returned a link to another host, which keelup does not follow")
        })?;
        let has_length = method == Method::POST;
        let request = self.signed(method, url, self.cloud.scope).await?;
        Ok(match body {
            Some(body) => request.json(body),
            None if has_length => request.header("content-length", "0"),
            None => request,
        })
    }

    async fn signed(&self, method: Method, url: Url, scope: &str) -> Result<RequestBuilder, Fault> {
        let token = self.sign_in.token(scope).await?;
        Ok((self.sign_in.http.request(method, url))
            .bearer_auth(token.token.secret())
            .header("user-agent", &self.user_agent))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let request = (request.build())
            .map_err(|error| Fault::permanent(format!("could not build the request: {error}")))?;
        let (method, path) = (request.method().clone(), request.url().path().to_owned());
        let call = call(&method, &path);
        let reply = self.sign_in.http.execute(request).await;
        let reply = reply.map_err(|error| fault::no_reply(&call, &error))?;
        let (status, headers) = (reply.status().as_u16(), reply.headers().clone());
        let bytes = reply.bytes().await.map_err(|error| fault::no_reply(&call, &error))?;
        let as_text =
            |_| String::from_utf8_lossy(&bytes).chars().take(300).collect::<String>().into();
        let body = serde_json::from_slice(&bytes).unwrap_or_else(as_text);
        let response = Response::new(&method, &path, status, headers, body);
        tracing::info!(
            "Azure {method} {path}: {status} {:?}",
            response.request_id().unwrap_or_default()
        );
        if status == 401 {
            self.sign_in.forget_tokens().await;
        }
        Ok(response)
    }
}

pub(super) fn versioned(path: &str, version: &str) -> String {
    let joint = if path.contains('?') { '&' } else { '?' };
    format!("{path}{joint}api-version={version}")
}
