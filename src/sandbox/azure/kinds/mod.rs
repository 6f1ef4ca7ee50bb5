//! The emulated resource types, and how they differ.

pub mod cluster;
mod cluster_network;
pub mod dns;
pub mod identity;
pub mod key_vault;
mod maintenance;
mod monitor;
mod netapp;
pub mod network;
pub mod pool;
pub mod postgres;
pub mod registry;
pub mod role_definition;
pub mod storage;
mod template_spec;

use serde_json::{Value, json};

use super::{
    document::Document,
    draft::Draft,
    error::Answer,
    id::Id,
    store::{Resource, Store},
};

/// A kind with this name, its three actions and the commonest behaviour.
macro_rules! kind {
    ($name:expr) => {
        kind!($name, $name)
    };
    ($name:expr, $actions:expr) => {
        Kind {
            name: $name,
            read: concat!($actions, "/read"),
            write: concat!($actions, "/write"),
            delete: concat!($actions, "/delete"),
            ..$crate::azure::kinds::PLAIN
        }
    };
}
use kind;

#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    pub read: &'static str,
    pub write: &'static str,
    pub delete: &'static str,
    /// The api-versions, with spaces between.
    pub versions: &'static str,
    /// The pattern that names must match.
    pub names: &'static str,
    pub place: Place,
    pub writing: Style,
    pub deleting: Style,
    /// How long an operation takes on Azure.
    pub seconds: u32,
    /// The status and code with which it refuses a write that overlaps another.
    pub busy: (u16, &'static str),
    /// Whether a write to it locks its parent and siblings too.
    pub locks_parent: bool,
    pub has_state: bool,
    pub etag: Option<&'static str>,
    /// Whether `If-Match` and `If-None-Match` are checked. Otherwise they are ignored.
    pub honours_conditions: bool,
    /// Whether a `PATCH` may change more than tags.
    pub is_patchable: bool,
    /// Whether replies spell its id with `resourcegroups` in lower case.
    pub lowers_group: bool,
    /// The fields that cannot change.
    pub fixed: &'static [&'static str],
    pub links: &'static [Link],
    pub inline: Option<Inline>,
    /// The code with which its deletion is refused while something links to it.
    pub in_use: Option<&'static str>,
    /// Whether it must be deleted before its parent can be.
    pub holds_parent: bool,
    /// Whether it still blocks other deletions for `linger_ms` after its own.
    pub lingers: bool,
    /// Whether it keeps its name and contents after its deletion, until it is purged.
    pub is_recoverable: bool,
    /// Refuses a bad body, and adds defaults and read-only fields to a good one.
    pub check: fn(&mut Draft) -> Answer<()>,
    /// Runs once the resource and its inline children are stored.
    pub follow_up: fn(&mut Store, &Id) -> Answer<()>,
    /// Adds to a reply what depends on other resources.
    pub decorate: fn(&Store, &Resource, &mut Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Region,
    Global,
    /// It has no location and no tags of its own.
    Parent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Immediate,
    /// With an `Azure-AsyncOperation` header.
    Polled,
    /// 202 with a `Location` header alone.
    Located,
    /// 202 with both headers. A new resource cannot be read until the operation ends.
    Accepted,
}

/// A field that names another resource.
pub struct Link {
    /// The path of an id, of a list of `{id}`, or of a map keyed by ids.
    pub path: &'static str,
    pub to: &'static str,
    /// What the caller must be allowed to do to that resource.
    pub action: &'static str,
    pub is_regional: bool,
}

/// Children that the parent's own document lists.
#[derive(Clone, Copy)]
pub struct Inline {
    pub path: &'static str,
    pub kind: &'static Kind,
    pub omitted: Omitted,
    /// Whether an entry has its properties beside its name.
    pub is_flat: bool,
}

/// What a `PUT` of the parent does to the children that it leaves out.
#[derive(Clone, Copy)]
pub enum Omitted {
    Removed,
    RemovedIfOthersListed,
    Kept,
}

const PLAIN: Kind = Kind {
    name: "",
    read: "",
    write: "",
    delete: "",
    versions: "",
    names: r"[a-zA-Z0-9]([\w.-]{0,78}\w)?",
    place: Place::Region,
    writing: Style::Immediate,
    deleting: Style::Immediate,
    seconds: 10,
    busy: (409, "AnotherOperationInProgress"),
    locks_parent: false,
    has_state: true,
    etag: None,
    honours_conditions: false,
    is_patchable: false,
    lowers_group: false,
    fixed: &[],
    links: &[],
    inline: None,
    in_use: None,
    holds_parent: false,
    lingers: false,
    is_recoverable: false,
    check: |_| Ok(()),
    follow_up: |_, _| Ok(()),
    decorate: |_, _, _| {},
};

pub static GROUP: Kind = Kind {
    versions: "2025-04-01",
    names: r"[\w().-]{0,89}[\w()-]",
    deleting: Style::Located,
    seconds: 45,
    busy: (409, "ResourceGroupBeingDeleted"),
    ..kind!(
        "Microsoft.Resources/resourceGroups",
        "Microsoft.Resources/subscriptions/resourceGroups"
    )
};

static PLACEMENT_GROUP: Kind = Kind {
    versions: "2025-11-01",
    has_state: false,
    in_use: Some("OperationNotAllowed"),
    check: |draft| {
        draft.default_properties(json!({"proximityPlacementGroupType": "Standard"}));
        draft.one_of("properties.proximityPlacementGroupType", "Standard Ultra")
    },
    ..kind!("Microsoft.Compute/proximityPlacementGroups")
};

pub static LOCK: Kind = Kind {
    versions: "2020-05-01",
    place: Place::Parent,
    has_state: false,
    check: |draft| draft.one_of("properties.level", "CanNotDelete ReadOnly"),
    ..kind!("Microsoft.Authorization/locks")
};

pub fn all() -> impl Iterator<Item = &'static Kind> {
    let single = [&GROUP, &LOCK, &PLACEMENT_GROUP, &cluster::CLUSTER, &cluster::DISK, &pool::POOL];
    (single.into_iter().chain(network::KINDS).chain(identity::KINDS).chain(dns::KINDS))
        .chain([&maintenance::CONFIGURATION, &role_definition::DEFINITION])
        .chain(&dns::RECORD_SETS)
        .chain(registry::KINDS.into_iter().chain(postgres::KINDS).chain(key_vault::KINDS))
        .chain(netapp::KINDS.into_iter().chain(monitor::KINDS))
        .chain(storage::KINDS.into_iter().chain(template_spec::KINDS))
}

pub fn named(type_name: &str) -> Option<&'static Kind> {
    all().find(|kind| kind.name.eq_ignore_ascii_case(type_name))
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Kind {
    pub fn linked(&self, document: &Value) -> impl Iterator<Item = (&'static Link, Id)> {
        self.links.iter().flat_map(|link| {
            let ids: Vec<&str> = match document.at(link.path) {
                Value::String(id) if !id.is_empty() => vec![id],
                Value::Array(items) => items.iter().map(|item| item.text("id")).collect(),
                Value::Object(fields) => fields.keys().map(String::as_str).collect(),
                _ => Vec::new(),
            };
            ids.into_iter().map(move |id| (link, Id::new(id)))
        })
    }

    /// The actions on other resources that writing this body needs.
    pub fn linked_actions(&self, body: &Value) -> Vec<&'static str> {
        let mut actions: Vec<_> = self.linked(body).map(|(link, _)| link.action).collect();
        if let Some(inline) = &self.inline {
            let entries = body.items(inline.path).iter();
            actions.extend(entries.flat_map(|it| inline.kind.linked_actions(&inline.body(it))));
        }
        actions
    }

    /// Whether it is directly in a resource group.
    pub fn is_top_level(&self) -> bool {
        self.place != Place::Parent && self.name.matches('/').count() == 1 && self != &GROUP
    }
}

impl Inline {
    pub fn body(&self, entry: &Value) -> Value {
        let mut body = if self.is_flat { json!({"properties": entry}) } else { entry.clone() };
        body.set("properties.name", Value::Null);
        body
    }

    pub fn entry(&self, view: Value) -> Value {
        if !self.is_flat {
            return view;
        }
        let mut entry = json!({"name": view.at("name")});
        entry.fill(view.at("properties").clone());
        entry
    }
}
