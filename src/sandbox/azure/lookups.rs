//! The requests that are not about one stored resource: catalogues, checks and actions.

use serde_json::{Value, json};

use super::{
    Exchange,
    catalog::{self, Cloud, Region},
    document::{Document, fits},
    error::{Answer, ArmError, Reply, invalid, require, rule},
    id::Id,
    kinds::{
        self, Kind, Style, cluster::API_VERSIONS as AKS, dns, key_vault, network, postgres,
        registry, storage,
    },
    leases,
    operations::Work,
    policy,
    sign_in::{SUBSCRIPTION, TENANT},
    sizes,
    store::HIDDEN,
    upgrades, versions,
};

pub struct Lookup {
    method: &'static str,
    /// A resource type, in which `*` stands for any provider.
    pub name: &'static str,
    /// Empty if the api-version is that of another request.
    pub versions: &'static str,
    /// The Azure RBAC action, if one is needed.
    action: &'static str,
    pub is_write: bool,
    pub(super) serve: Serve,
}

type Serve = fn(&mut Exchange) -> Answer;

macro_rules! get {
    ($name:literal, $versions:expr, $serve:expr) => {
        ask("GET", $name, $versions, concat!($name, "/read"), $serve)
    };
}

macro_rules! post {
    ($name:literal, $versions:expr, $serve:expr) => {
        ask("POST", $name, $versions, concat!($name, "/action"), $serve)
    };
}

const fn ask(
    method: &'static str,
    name: &'static str,
    versions: &'static str,
    action: &'static str,
    serve: Serve,
) -> Lookup {
    Lookup { method, name, versions, action, is_write: false, serve }
}

const fn write(lookup: Lookup) -> Lookup {
    Lookup { is_write: true, ..lookup }
}

const fn needing(action: &'static str, lookup: Lookup) -> Lookup {
    Lookup { action, ..lookup }
}

const RESOURCES: &str = "2025-04-01";
const SUBSCRIPTIONS: &str = "2022-12-01";
const POSTGRES: &str = "2025-08-01";
const REGISTRY: &str = "2025-11-01";
const VAULTS: &str = key_vault::API_VERSION;
const TAGS: &str = "Microsoft.Resources/tags";

#[rustfmt::skip]
static LOOKUPS: [Lookup; 40] = [
    needing("", get!("Microsoft.Resources/subscriptions", SUBSCRIPTIONS, subscriptions)),
    get!("Microsoft.Resources/subscriptions/locations", SUBSCRIPTIONS, locations),
    get!("Microsoft.Resources/subscriptions/providers", RESOURCES, providers),
    get!("Microsoft.Resources/subscriptions/resources", RESOURCES, |it| it.list_everything()),
    needing("Microsoft.Resources/subscriptions/resourceGroups/resources/read",
        get!("Microsoft.Resources/resourceGroups/resources", RESOURCES, |it| it.list_everything())),
    get!("Microsoft.Resources/tags", RESOURCES, |it| it.serve_tags()),
    write(ask("PUT", TAGS, RESOURCES, "Microsoft.Resources/tags/write", |it| it.serve_tags())),
    write(ask("PATCH", TAGS, RESOURCES, "Microsoft.Resources/tags/write", |it| it.serve_tags())),
    write(post!("*/register", RESOURCES, register)),
    needing("", get!("*/locations/operations", "", |it| it.operation_status())),
    needing("", get!("*/locations/operationResults", "", |it| it.operation_result())),
    needing("", get!("Microsoft.Authorization/permissions", "2022-04-01", permissions)),
    get!("Microsoft.Features/features", "2021-07-01", feature),
    get!("Microsoft.Compute/skus", "2021-07-01", skus),
    get!("Microsoft.Compute/locations/usages", "2025-11-01", compute_usages),
    get!("Microsoft.Network/locations/usages", "2025-07-01", network_usages),
    get!("Microsoft.Network/dnsZones/recordsets", "2018-05-01", record_sets),
    get!("Microsoft.Network/dnsZones/all", "2018-05-01", record_sets),
    get!("Microsoft.Network/privateDnsZones/ALL", "2024-06-01", record_sets),
    get!("Microsoft.ContainerService/locations/kubernetesVersions", AKS, kubernetes_versions),
    get!("Microsoft.ContainerService/managedClusters/upgradeProfiles", AKS, upgrades::cluster_profile),
    get!("Microsoft.ContainerService/managedClusters/agentPools/upgradeProfiles", AKS, upgrades::pool_profile),
    write(post!("Microsoft.ContainerService/managedClusters/agentPools/upgradeNodeImageVersion", AKS, upgrades::upgrade_node_image)),
    // Not Azure APIs: they replace the passing of time.
    needing("", post!("Microsoft.ContainerService/managedClusters/releaseNodeImage", AKS, upgrades::release_node_image)),
    needing("", post!("Microsoft.ContainerService/managedClusters/runMaintenance", AKS, upgrades::run_maintenance)),
    post!("Microsoft.ContainerService/managedClusters/listClusterAdminCredential", AKS, |it| it.credentials(true)),
    post!("Microsoft.ContainerService/managedClusters/listClusterUserCredential", AKS, |it| it.credentials(false)),
    write(post!("Microsoft.ContainerService/managedClusters/stop", AKS, stop)),
    needing("Microsoft.ContainerRegistry/checkNameAvailability/read",
        post!("Microsoft.ContainerRegistry/checkNameAvailability", REGISTRY, |it| check_name(it, &registry::REGISTRY))),
    post!("Microsoft.ContainerRegistry/registries/listCredentials", REGISTRY, registry_credentials),
    post!("Microsoft.DBforPostgreSQL/checkNameAvailability", POSTGRES, |it| check_name(it, &postgres::SERVER)),
    post!("Microsoft.DBforPostgreSQL/locations/checkNameAvailability", POSTGRES, |it| check_name(it, &postgres::SERVER)),
    get!("Microsoft.DBforPostgreSQL/locations/capabilities", POSTGRES, capabilities),
    write(post!("Microsoft.DBforPostgreSQL/flexibleServers/restart", POSTGRES, restart)),
    // Not an Azure API: it replaces a database login. Takes `{password}`, returns `{accepted}`.
    needing("", post!("Microsoft.DBforPostgreSQL/flexibleServers/checkPassword", POSTGRES, check_password)),
    needing("Microsoft.KeyVault/checkNameAvailability/read",
        post!("Microsoft.KeyVault/checkNameAvailability", VAULTS, |it| check_name(it, &key_vault::VAULT))),
    get!("Microsoft.KeyVault/locations/deletedVaults", VAULTS, |it| it.deleted_vault()),
    write(post!("Microsoft.KeyVault/locations/deletedVaults/purge", VAULTS, |it| it.purge_vault())),
    write(post!("Microsoft.Storage/storageAccounts/blobServices/containers/lease", storage::API_VERSION, leases::serve)),
    needing("Microsoft.PolicyInsights/checkPolicyRestrictions/read",
        post!("Microsoft.PolicyInsights/checkPolicyRestrictions", "2024-10-01", policy::evaluate)),
];

macro_rules! providers {
    ($($name:literal)+) => {
        [$((concat!("Microsoft.", $name), concat!("Microsoft.", $name, "/register/action"))),+]
    };
}

/// Each namespace, and the action that registers it.
const PROVIDERS: [(&str, &str); 14] = providers!("Authorization" "Compute" "ContainerRegistry"
    "ContainerService" "DBforPostgreSQL" "Insights" "KeyVault" "ManagedIdentity" "NetApp"
    "Network" "OperationalInsights" "OperationsManagement" "Resources" "Storage");

pub fn find(method: &str, id: &Id) -> Option<&'static Lookup> {
    let type_name = match id.type_name().split_once('/') {
        None => "Microsoft.Resources/subscriptions/providers",
        // The path of a feature names two providers.
        Some(_) if id.key().contains("/microsoft.features/providers/") => {
            "Microsoft.Features/features"
        }
        Some(_) => id.type_name(),
    };
    LOOKUPS.iter().find(|it| {
        it.method == method && it.name.replace('*', id.namespace()).eq_ignore_ascii_case(type_name)
    })
}

impl Lookup {
    pub fn needed_action(&self, id: &Id) -> Option<&'static str> {
        match self.action {
            "" => None,
            "*/register/action" => provider(id).ok().map(|(_, action)| action),
            "Microsoft.Features/features/read" => {
                Some("Microsoft.Features/providers/features/read")
            }
            action => Some(action),
        }
    }
}

impl Exchange<'_> {
    pub fn is_registered(&self, namespace: &str) -> bool {
        !self.settings.unregistered_providers.iter().any(|it| it.eq_ignore_ascii_case(namespace))
    }

    fn listing(&self, items: impl IntoIterator<Item = Value>) -> Answer {
        self.request.page(&self.settings, items.into_iter().collect())
    }

    /// The region that the path names.
    fn region(&self) -> Answer<&'static Region> {
        let location = self.request.id.parent();
        let message = format!("No provider is registered for location '{}'.", location.name());
        let region = catalog::region(&self.settings, location.name());
        region.ok_or_else(|| invalid("NoRegisteredProviderFound", message))
    }
}

fn subscriptions(exchange: &mut Exchange) -> Answer {
    let id = exchange.request.id.subscription().unwrap_or(SUBSCRIPTION);
    let subscription = json!({
        "id": format!("/subscriptions/{id}"),
        "subscriptionId": id,
        "tenantId": TENANT,
        "displayName": "Sandbox",
        "state": "Enabled",
    });
    match exchange.request.id.name() {
        "" => exchange.listing([subscription]),
        _ => Reply::ok(subscription),
    }
}

fn locations(exchange: &mut Exchange) -> Answer {
    let describe = |region: &Region| {
        let zone =
            |it| json!({"logicalZone": it, "physicalZone": format!("{}-az{it}", region.name)});
        let zones: Vec<Value> = region.zones.iter().map(zone).collect();
        let mut location = json!({
            "id": format!("/subscriptions/{SUBSCRIPTION}/locations/{}", region.name),
            "name": region.name,
            "displayName": region.display_name,
            "metadata": {"regionType": "Physical"},
        });
        location.set("availabilityZoneMappings", Some(zones).filter(|it| !it.is_empty()));
        location
    };
    let logical =
        json!({"name": "global", "displayName": "Global", "metadata": {"regionType": "Logical"}});
    exchange.listing(Cloud::of(&exchange.settings).regions.iter().map(describe).chain([logical]))
}

fn provider(id: &Id) -> Answer<(&'static str, &'static str)> {
    let found = PROVIDERS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(id.namespace()));
    let message = format!("The resource namespace '{}' is invalid.", id.namespace());
    found.ok_or_else(|| ArmError::new(404, "InvalidResourceNamespace", message))
}

fn describe_provider(namespace: &str, state: &str) -> Value {
    let id = format!("/subscriptions/{SUBSCRIPTION}/providers/{namespace}");
    let describe = |kind: &Kind| {
        let name = kind.name.strip_prefix(namespace)?.strip_prefix('/')?;
        let versions: Vec<&str> = kind.versions.rsplit(' ').collect();
        Some(json!({"resourceType": name, "apiVersions": versions}))
    };
    let types: Value = kinds::all().filter_map(describe).collect();
    json!({"id": id, "namespace": namespace, "registrationState": state, "resourceTypes": types})
}

/// A registration completes at the first poll, and only then can the provider be used.
fn providers(exchange: &mut Exchange) -> Answer {
    let begun = std::mem::take(&mut exchange.state.registering);
    exchange.sandbox.settings.send_modify(|settings| {
        let unregistered = &mut settings.unregistered_providers;
        unregistered.retain(|it| !begun.iter().any(|name| name.eq_ignore_ascii_case(it)));
        exchange.settings.unregistered_providers.clone_from(unregistered);
    });
    let describe = |(name, _)| {
        describe_provider(
            name,
            match exchange.is_registered(name) {
                true if exchange.settings.stall_registrations => "Registering",
                true => "Registered",
                false => "NotRegistered",
            },
        )
    };
    match exchange.request.id.type_name().contains('/') {
        true => exchange.listing(PROVIDERS.map(describe)),
        false => Reply::ok(describe(provider(&exchange.request.id)?)),
    }
}

fn register(exchange: &mut Exchange) -> Answer {
    let (name, _) = provider(&exchange.request.id)?;
    if exchange.is_registered(name) {
        return Reply::ok(describe_provider(name, "Registered"));
    }
    exchange.state.registering.push(name);
    Reply::ok(describe_provider(name, "Registering"))
}

fn feature(exchange: &mut Exchange) -> Answer {
    let id = &exchange.request.id;
    if !id.key().ends_with("/microsoft.compute/features/encryptionathost") {
        return Err(ArmError::not_served(id));
    }
    let state =
        if exchange.settings.host_encryption_registered { "Registered" } else { "NotRegistered" };
    Reply::ok(json!({"name": "Microsoft.Compute/EncryptionAtHost", "properties": {"state": state}}))
}

fn permissions(exchange: &mut Exchange) -> Answer {
    // Those with a colon are AWS's.
    let denied: Vec<_> = exchange.settings.deny.iter().filter(|it| !it.contains(':')).collect();
    let role =
        json!({"actions": ["*"], "notActions": denied, "dataActions": [], "notDataActions": []});
    exchange.listing([role])
}

fn skus(exchange: &mut Exchange) -> Answer {
    let asked = exchange.request.filter("location");
    let regions = Cloud::of(&exchange.settings).regions.iter();
    let regions = regions.filter(|it| asked.is_none_or(|name| name.eq_ignore_ascii_case(it.name)));
    exchange.listing(regions.flat_map(|region| sizes::skus(&exchange.settings, region)))
}

fn usage(exchange: &Exchange, quota: &str, used: i64) -> Value {
    let (name, limit) = (
        json!({"value": quota, "localizedValue": quota}),
        catalog::limit(&exchange.settings, quota),
    );
    json!({"name": name, "currentValue": used, "limit": limit, "unit": "Count"})
}

fn compute_usages(exchange: &mut Exchange) -> Answer {
    let (location, store) = (exchange.region()?.name, &exchange.state.store);
    if !exchange.is_registered("Microsoft.Compute") {
        return exchange.listing([]);
    }
    let mut quotas = sizes::SERIES.map(|(_, family, ..)| family).to_vec();
    quotas.splice(0..0, [sizes::REGIONAL_QUOTA, sizes::SPOT_QUOTA]);
    quotas.dedup();
    exchange.listing(
        quotas.iter().map(|it| usage(exchange, it, sizes::cpus_in_use(store, location, it))),
    )
}

fn network_usages(exchange: &mut Exchange) -> Answer {
    let (location, store) = (exchange.region()?.name, &exchange.state.store);
    let counted = [(catalog::NETWORKS, &network::NETWORK), (catalog::ADDRESSES, &network::ADDRESS)];
    exchange.listing(
        counted
            .map(|(quota, kind)| usage(exchange, quota, catalog::count_in(store, kind, location))),
    )
}

fn record_sets(exchange: &mut Exchange) -> Answer {
    let store = &exchange.state.store;
    let sets = dns::record_sets(store, &exchange.request.id.parent());
    exchange.listing(sets.into_iter().map(|it| store.render(it)))
}

fn kubernetes_versions(exchange: &mut Exchange) -> Answer {
    exchange.region()?;
    Reply::ok(versions::listing(&exchange.settings))
}

fn check_name(exchange: &mut Exchange, kind: &'static Kind) -> Answer {
    let (body, store) = (&exchange.request.body, &exchange.state.store);
    rule(
        kinds::named(body.text("type")) == Some(kind),
        format!("The type must be {}.", kind.name),
    )?;
    let name = body.text("name");
    let (reason, message) = if !fits(kind.names, name) {
        ("Invalid", format!("The name must match {}.", kind.names))
    } else if catalog::is_name_taken(store, &exchange.settings, kind, name) {
        ("AlreadyExists", format!("The name {name} is already in use."))
    } else {
        return Reply::ok(json!({"nameAvailable": true}));
    };
    Reply::ok(json!({"nameAvailable": false, "reason": reason, "message": message}))
}

fn registry_credentials(exchange: &mut Exchange) -> Answer {
    let registry = exchange.existing(&exchange.request.id.parent())?;
    let has_admin = registry.document.flag("properties.adminUserEnabled");
    require(has_admin, "UnAuthorizedForCredentialOperations", "The admin user is disabled.")?;
    let password = |name| json!({"name": name, "value": format!("sandbox-registry-{name}")});
    let passwords = ["password", "password2"].map(password);
    Reply::ok(json!({"username": registry.id.name(), "passwords": passwords}))
}

fn capabilities(exchange: &mut Exchange) -> Answer {
    let (region, is_restricted) = (exchange.region()?, exchange.settings.postgres_restricted);
    let is_listed = exchange.is_registered("Microsoft.DBforPostgreSQL");
    exchange.listing(is_listed.then(|| postgres::capabilities(region, is_restricted)))
}

/// Only its power state changes: it goes on serving, and cannot be started again.
fn stop(exchange: &mut Exchange) -> Answer {
    let cluster = exchange.request.id.parent();
    exchange.existing(&cluster)?;
    if let Some(resource) = exchange.state.store.get_mut(&cluster) {
        resource.document.set("properties.powerState.code", "Stopped");
    }
    Ok(Reply::new(204, Value::Null))
}

fn restart(exchange: &mut Exchange) -> Answer {
    let server = exchange.request.id.parent();
    exchange.claim(&server, &postgres::SERVER)?;
    exchange.existing(&server)?;
    postgres::restart(&mut exchange.state.store, &server);
    Ok(exchange.begin(&server, &postgres::SERVER, Work::Update, Style::Accepted))
}

fn check_password(exchange: &mut Exchange) -> Answer {
    let server = exchange.existing(&exchange.request.id.parent())?;
    Reply::ok(json!({"accepted": server.document[HIDDEN] == exchange.request.body["password"]}))
}
