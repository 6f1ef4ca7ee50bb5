//! The stored resources, and how replies render them.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    document::{Document, new_guid},
    error::{Answer, ArmError, conflict},
    id::Id,
    kinds::{self, Kind},
    sign_in::SUBSCRIPTION,
};
use crate::aws::Item;

/// The field of a document that holds its secrets, and that no reply shows.
pub const HIDDEN: &str = "hidden";

#[derive(Clone)]
pub struct Resource {
    pub id: Id,
    pub kind: &'static Kind,
    pub document: Value,
    /// Its `provisioningState`.
    pub state: &'static str,
    pub etag: String,
    pub created: Instant,
    /// Reads do not find it before its creation has ended.
    pub is_hidden: bool,
    /// It was working when an operation on it began.
    pub has_worked: bool,
    /// The resource that Azure created it for, and deletes it with.
    pub owner: Option<Id>,
}

#[derive(Clone, Default)]
pub struct Store {
    resources: BTreeMap<String, Resource>,
    /// Deleted resources that still block deleting their parents and dependencies, and until when.
    lingering: Vec<(Resource, Instant)>,
    /// Deleted vaults and their secrets.
    recoverable: Vec<Resource>,
}

pub fn group_id(name: &str) -> Id {
    Id::new(&format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{name}"))
}

impl Store {
    pub fn get(&self, id: &Id) -> Option<&Resource> {
        self.resources.get(id.key())
    }

    pub fn get_mut(&mut self, id: &Id) -> Option<&mut Resource> {
        self.resources.get_mut(id.key())
    }

    /// Null if there is no such resource.
    pub fn document(&self, id: &Id) -> &Value {
        self.get(id).map_or(&Value::Null, |resource| &resource.document)
    }

    pub fn find(&self, id: &Id) -> Answer<&Resource> {
        self.get(id).filter(|resource| !resource.is_hidden).ok_or_else(|| {
            let (type_name, name) = (id.type_name(), id.name());
            let message = format!("The resource '{type_name}/{name}' was not found.");
            ArmError::new(404, "ResourceNotFound", message)
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values()
    }

    pub fn of_kind(&self, kind: &'static Kind) -> impl Iterator<Item = &Resource> {
        self.all().filter(move |resource| resource.kind == kind)
    }

    pub fn children(&self, parent: &Id, kind: &'static Kind) -> Vec<&Resource> {
        self.of_kind(kind).filter(|resource| resource.id.parent() == *parent).collect()
    }

    pub fn save(&mut self, id: &Id, kind: &'static Kind, document: Value) -> &mut Resource {
        let resource = self.resources.entry(id.key().to_owned()).or_insert_with(|| Resource {
            id: id.clone(),
            kind,
            document: Value::Null,
            state: "Succeeded",
            etag: String::new(),
            created: Instant::now(),
            is_hidden: false,
            has_worked: false,
            owner: None,
        });
        (resource.document, resource.etag) = (document, new_guid());
        resource
    }

    /// Adds something that Azure makes for `owner`, unless it is there.
    pub fn provide(&mut self, owner: &Id, id: &Id, kind: &'static Kind, document: Value) {
        if self.get(id).is_none() {
            self.save(id, kind, document).owner = Some(owner.clone());
        }
    }

    /// Also removes its children and the resources that were created for it.
    pub fn remove(&mut self, id: &Id, linger: Duration) {
        let gone: Vec<_> = self.resources.extract_if(.., |_, it| it.id.is_within(id)).collect();
        let now = Instant::now();
        self.lingering.retain(|(_, until)| *until > now);
        for (_, resource) in gone {
            let made = self.all().filter(|it| it.owner.as_ref() == Some(&resource.id));
            for made in made.map(|it| it.id.clone()).collect::<Vec<_>>() {
                self.remove(&made, Duration::ZERO);
            }
            let is_content = |parent: &Resource| {
                parent.id == resource.id.parent()
                    && resource.kind.name.starts_with(parent.kind.name)
            };
            if resource.kind.is_recoverable || self.recoverable.iter().any(is_content) {
                self.recoverable.push(resource);
            } else if resource.kind.lingers {
                self.lingering.push((resource, now + linger));
            }
        }
        // A route table that AKS attached is detached automatically.
        for resource in self.resources.values_mut() {
            if Id::new(resource.document.text("properties.routeTable.id")).is_within(id) {
                resource.document.set("properties.routeTable", Value::Null);
            }
        }
    }

    /// The deleted resource that still holds this name.
    pub fn deleted(&self, name: &str) -> Option<&Resource> {
        let mut all = self.recoverable.iter();
        all.find(|it| it.kind.is_recoverable && it.id.name().eq_ignore_ascii_case(name))
    }

    /// Brings back a deleted resource with its contents, but not the roles that were granted on it.
    pub fn recover(&mut self, id: &Id) {
        let recovered = self.recoverable.extract_if(.., |it| it.id.is_within(id));
        self.resources.extend(recovered.map(|it| (it.id.key().to_owned(), it)));
    }

    pub fn purge(&mut self, id: &Id) {
        self.recoverable.retain(|it| !it.id.is_within(id));
    }

    fn present_or_lingering(&self) -> impl Iterator<Item = &Resource> {
        let lingering = self.lingering.iter().filter(|(_, until)| *until > Instant::now());
        self.all().chain(lingering.map(|(resource, _)| resource))
    }

    pub fn users_of(&self, id: &Id) -> Vec<&Resource> {
        let uses = |it: &&Resource| it.kind.linked(&it.document).any(|(_, target)| target == *id);
        self.present_or_lingering().filter(uses).collect()
    }

    /// Refuses the deletion if a remaining resource uses anything that it would remove.
    pub fn check_removable(&self, id: &Id) -> Answer<()> {
        let nested = |it: &&Resource| it.kind.holds_parent && it.id.parent() == *id;
        if let Some(child) = self.present_or_lingering().find(nested) {
            let message = format!("Delete the nested resources first: {}.", child.id);
            return Err(conflict("CannotDeleteResource", message));
        }
        for going in self.all().filter(|it| it.id.is_within(id)) {
            let Some(code) = going.kind.in_use else { continue };
            if let Some(user) = self.users_of(&going.id).iter().find(|it| !it.id.is_within(id)) {
                let message =
                    format!("{} is in use by {} and cannot be deleted.", going.id, user.id);
                return Err(ArmError::new(400, code, message));
            }
        }
        Ok(())
    }

    pub fn render(&self, resource: &Resource) -> Value {
        let Resource { id, kind, .. } = resource;
        // Replies do not keep to one spelling of an id.
        let spelling = if kind.lowers_group { "/resourcegroups/" } else { "/resourceGroups/" };
        let text = id.to_string().replace("/resourcegroups/", "/resourceGroups/");
        let text = text.replace("/resourceGroups/", spelling);
        let mut view = json!({"id": text, "name": id.name(), "type": kind.name});
        view.fill(resource.document.clone());
        view.set(HIDDEN, Value::Null);
        if let Some(field) = kind.etag {
            view.set(field, resource.etag.as_str());
        }
        if kind.has_state {
            view.set("properties.provisioningState", resource.state);
        }
        if let Some(inline) = &kind.inline {
            let children = self.children(id, inline.kind).into_iter();
            let listed: Vec<Value> = children.map(|it| inline.entry(self.render(it))).collect();
            view.set(inline.path, listed);
        }
        (kind.decorate)(self, resource, &mut view);
        view
    }

    /// Leaves out built-in children: apex records, and a server's configurations and own databases.
    pub fn inventory(&self) -> Vec<Item> {
        let is_built_in = |it: &Resource| {
            it.owner.as_ref() == Some(&it.id.parent()) || it.kind == &kinds::postgres::CONFIGURATION
        };
        let item = |it: &Resource| {
            let tags = ["tags", "properties.tags", "properties.metadata"].into_iter();
            let tags = tags.flat_map(|path| it.document.entries(path));
            Item {
                kind: format!("arm:{}", it.kind.name.to_lowercase()),
                id: it.id.to_string(),
                name: it.id.name().to_owned(),
                tags: tags.map(|(key, value)| (key.clone(), value.text("").to_owned())).collect(),
            }
        };
        self.all().filter(|it| !is_built_in(it)).map(item).collect()
    }
}
