//! Upgrades of clusters and node images: what is offered, and what a channel does by itself.

use serde_json::{Value, json};

use super::{
    Exchange,
    document::Document,
    error::{Answer, Reply},
    id::Id,
    kinds::{
        Style,
        cluster::{self, CLUSTER, IMAGE_RELEASE},
        pool::{IMAGE, POOL},
    },
    operations::Work,
    store::Store,
    versions::Version,
};

pub fn cluster_profile(exchange: &mut Exchange) -> Answer {
    let cluster = exchange.existing(&exchange.request.id.parent())?;
    let current = cluster.document.text("properties.currentKubernetesVersion");
    let upgrades =
        Version::parse(current).into_iter().flat_map(|it| it.upgrades(&exchange.settings));
    let upgrades: Value = upgrades.map(|it| json!({"kubernetesVersion": it})).collect();
    let profile = json!({"kubernetesVersion": current, "osType": "Linux", "upgrades": upgrades});
    let properties = json!({"controlPlaneProfile": profile, "agentPoolProfiles": []});
    Reply::ok(json!({"name": "default", "properties": properties}))
}

pub fn pool_profile(exchange: &mut Exchange) -> Answer {
    let pool = exchange.existing(&exchange.request.id.parent())?;
    let properties = json!({
        "kubernetesVersion": pool.document.at("properties.currentOrchestratorVersion"),
        "osType": "Linux",
        "latestNodeImageVersion": cluster::newest_image(exchange.state.store.document(&pool.id.parent())),
    });
    Reply::ok(json!({"name": "default", "properties": properties}))
}

pub fn upgrade_node_image(exchange: &mut Exchange) -> Answer {
    let pool = exchange.request.id.parent();
    exchange.claim(&pool, &POOL)?;
    exchange.existing(&pool)?;
    reimage(&mut exchange.state.store, &pool);
    Ok(exchange.begin(&pool, &POOL, Work::Update, Style::Accepted))
}

pub fn release_node_image(exchange: &mut Exchange) -> Answer {
    let id = exchange.request.id.parent();
    let release = exchange.existing(&id)?.document.number(IMAGE_RELEASE) + 1;
    if let Some(cluster) = exchange.state.store.get_mut(&id) {
        cluster.document.set(IMAGE_RELEASE, release);
    }
    Ok(Reply::new(204, Value::Null))
}

/// Does at once what the cluster's channels would do in its next window.
pub fn run_maintenance(exchange: &mut Exchange) -> Answer {
    let id = exchange.request.id.parent();
    exchange.claim(&id, &CLUSTER)?;
    let own = exchange.existing(&id)?.document.at("properties").clone();
    let channel = own.text("autoUpgradeProfile.upgradeChannel");
    let next = Version::parse(own.text("currentKubernetesVersion"))
        .and_then(|it| it.next_on(channel, &exchange.settings));
    let reimages =
        next.is_some() || own.text("autoUpgradeProfile.nodeOSUpgradeChannel") == "NodeImage";

    let store = &mut exchange.state.store;
    let pools: Vec<Id> = store.children(&id, &POOL).iter().map(|it| it.id.clone()).collect();
    if let Some(next) = next {
        move_to(store, &id, ["kubernetesVersion", "currentKubernetesVersion"], next);
        for pool in &pools {
            move_to(store, pool, ["orchestratorVersion", "currentOrchestratorVersion"], next);
        }
    }
    for pool in pools.iter().filter(|_| reimages) {
        reimage(store, pool);
    }
    Ok(Reply::new(204, Value::Null))
}

/// A version that was given as a minor alone stays so, if it is still right.
fn move_to(store: &mut Store, id: &Id, [given, current]: [&str; 2], version: Version) {
    let Some(resource) = store.get_mut(id) else { return };
    let properties = &mut resource.document["properties"];
    if !version.is_named_by(properties.text(given)) {
        properties.set(given, version.to_string());
    }
    properties.set(current, version.to_string());
}

fn reimage(store: &mut Store, id: &Id) {
    let newest = cluster::newest_image(store.document(&id.parent()));
    if let Some(pool) = store.get_mut(id) {
        pool.document.set(IMAGE, newest);
    }
}
