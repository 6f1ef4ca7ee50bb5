//! `GET`, `PUT`, `PATCH` and `DELETE`, as they work on every kind of resource.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Exchange,
    document::Document,
    draft::{self, check_tags},
    error::{Answer, ArmError, Reply, conflict, require, rule},
    id::Id,
    kinds::{
        self, GROUP, Kind, Place, Style, identity::ASSIGNMENT, key_vault, pool, postgres,
        role_definition::DEFINITION, storage,
    },
    leases,
    operations::Work,
    policy,
    store::Resource,
};

impl Exchange<'_> {
    pub fn serve_resource(&mut self, kind: &'static Kind) -> Answer {
        let request = self.request;
        let (id, method) = (&request.id, request.method());
        self.check_surroundings(id)?;
        match method {
            "GET" if kind == &DEFINITION => return self.read_definitions(),
            "GET" if id.name().is_empty() => return self.list(kind),
            _ if id.name().is_empty() => return Err(not_allowed(method, id)),
            "GET" => return Reply::ok(self.state.store.render(self.existing(id)?)),
            "HEAD" => return self.existing(id).map(|_| Reply::new(204, Value::Null)),
            _ => {}
        }
        let is_placed =
            !kind.is_top_level() || id.parent().type_name().eq_ignore_ascii_case(GROUP.name);
        require(is_placed, "BadRequest", format!("A {} must be in a resource group.", kind.name))?;
        if method != "DELETE" {
            policy::enforce(&self.settings, id)?;
        }
        self.check_conditions(kind)?;
        let delay = self.claim(id, kind)?;
        let reply = match method {
            "PUT" => self.put(kind, request.body.clone()),
            "PATCH" => self.patch(kind),
            "DELETE" => self.delete(kind),
            _ => Err(not_allowed(method, id)),
        };
        Ok(Reply { delay, ..reply? })
    }

    pub fn existing(&self, id: &Id) -> Answer<&Resource> {
        let name = id.name();
        self.state.store.find(id).map_err(|error| match kinds::named(id.type_name()) {
            Some(kind) if kind == &GROUP => {
                let message = format!("Resource group '{name}' could not be found.");
                ArmError::new(404, "ResourceGroupNotFound", message)
            }
            Some(kind) if kind == &ASSIGNMENT => {
                ArmError::new(404, "RoleAssignmentNotFound", error.message)
            }
            Some(kind) if !kind.is_top_level() => ArmError::new(404, "NotFound", error.message),
            _ => error,
        })
    }

    /// The group and the parent must exist, and for a `PUT` the provider must be registered.
    pub fn check_surroundings(&self, id: &Id) -> Answer<()> {
        let is_put = self.request.method() == "PUT";
        if is_put && !self.is_registered(id.namespace()) {
            let message = format!(
                "The subscription is not registered to use namespace '{}'.",
                id.namespace()
            );
            return Err(conflict("MissingSubscriptionRegistration", message));
        }
        let Some(group) = id.group_id().filter(|group| group != id) else {
            return Ok(());
        };
        if self.existing(&group)?.state == "Deleting" && is_put {
            let message = format!("The resource group '{}' is being deleted.", group.name());
            return Err(conflict("ResourceGroupBeingDeleted", message));
        }
        // Kinds that are not served, such as a disk encryption set, can still be a role's scope.
        let parent = id.parent();
        if kinds::named(parent.type_name()).is_some() && self.state.store.get(&parent).is_none() {
            let message = format!("The parent resource {parent} was not found.");
            return Err(ArmError::new(404, "ParentResourceNotFound", message));
        }
        Ok(())
    }

    fn list(&self, kind: &'static Kind) -> Answer {
        let (request, scope) = (self.request, self.request.id.parent());
        let is_listed = |it: &&Resource| match kind == &ASSIGNMENT {
            // Those that are inherited from above are listed too.
            true => {
                let is_below =
                    it.id.is_within(&scope) && !request.query("$filter").contains("atScope()");
                let principal = it.document.text("properties.principalId");
                (is_below || scope.is_within(&it.id.parent()))
                    && request.filter("principalId").is_none_or(|asked| asked == principal)
            }
            false => it.id.is_within(&scope) && self.passes_filter(it),
        };
        let store = &self.state.store;
        let listed = store.of_kind(kind).filter(is_listed).map(|it| store.render(it));
        request.page(&self.settings, listed.collect())
    }

    fn passes_filter(&self, resource: &Resource) -> bool {
        let request = self.request;
        let has_tag = |name: &str| {
            resource.document.entries("tags").any(|(key, value)| {
                key.eq_ignore_ascii_case(name)
                    && request.filter("tagValue").is_none_or(|it| value == it)
            })
        };
        !resource.is_hidden
            && request.filter("tagName").is_none_or(has_tag)
            && request
                .filter("resourceType")
                .is_none_or(|it| it.eq_ignore_ascii_case(resource.kind.name))
    }

    /// The list of a group or subscription, which has no properties, nor tags if filtered by one.
    pub fn list_everything(&mut self) -> Answer {
        let scope = self.request.id.parent();
        let outline = |it: &Resource| {
            let mut outline =
                json!({"id": it.id.to_string(), "name": it.id.name(), "type": it.kind.name});
            let fields = ["location", "sku", "kind", "tags"].into_iter();
            for field in
                fields.filter(|it| *it != "tags" || self.request.filter("tagName").is_none())
            {
                outline.set(field, it.document.at(field).clone());
            }
            outline
        };
        let listed = (self.state.store.all())
            .filter(|it| it.kind.place != Place::Parent && it.kind != &GROUP)
            .filter(|it| !self.settings.denies(it.kind.read))
            .filter(|it| it.id.is_within(&scope) && self.passes_filter(it));
        self.request.page(&self.settings, listed.map(outline).collect())
    }

    fn check_conditions(&self, kind: &Kind) -> Answer<()> {
        let etag = self.state.store.get(&self.request.id).map(|it| it.etag.as_str());
        let matches = |header| match self.request.header(header).trim_matches('"') {
            "" => None,
            "*" => Some(etag.is_some()),
            given => Some(etag == Some(given)),
        };
        let fails = matches("if-match") == Some(false) || matches("if-none-match") == Some(true);
        if fails && kind.honours_conditions {
            return Err(ArmError::new(
                412,
                "PreconditionFailed",
                "The condition on the etag fails.",
            ));
        }
        Ok(())
    }

    fn put(&mut self, kind: &'static Kind, mut body: Value) -> Answer {
        let id = &self.request.id;
        if kind == &key_vault::VAULT
            && body.is_object()
            && let Some(recovered) = self.prepare_vault(&mut body)?
        {
            return Ok(recovered);
        }
        let is_new = self.state.store.get(id).is_none();
        let mut changed = self.state.store.clone();
        draft::put(&mut changed, &self.settings, id, kind, body)?;
        self.state.store = changed;

        let work = if is_new { Work::Create } else { Work::Update };
        let mut reply = match kind.writing {
            Style::Immediate => Reply::default(),
            Style::Polled => self.begin(id, kind, work, Style::Polled),
            style => return Ok(self.begin(id, kind, work, style)),
        };
        reply.status = if is_new { 201 } else { 200 };
        if is_new && kind.name.starts_with("Microsoft.ManagedIdentity/") {
            reply.headers.push(("location", id.to_string()));
        }
        reply.body = self.state.store.render(self.existing(id)?);
        Ok(reply)
    }

    fn patch(&mut self, kind: &'static Kind) -> Answer {
        let (id, mut body) = (&self.request.id, self.request.body.clone());
        require(
            body.is_object(),
            "InvalidRequestContent",
            "The request content is not an object.",
        )?;
        let mut before = self.existing(id)?.document.clone();
        if body.at("tags").is_object() {
            before.set("tags", Value::Null);
        }
        if kind == &storage::CONTAINER && body.has("properties.metadata") {
            before.set("properties.metadata", Value::Null);
        }
        if kind.is_patchable {
            body.fill(before);
            return self.put(kind, body);
        }
        let has_only_tags = body.entries("").all(|(name, _)| name == "tags");
        rule(has_only_tags, format!("A PATCH of a {} changes only tags.", kind.name))?;
        body.fill(before);
        self.retag(id, body.at("tags").clone())?;
        Reply::ok(self.state.store.render(self.existing(id)?))
    }

    fn retag(&mut self, id: &Id, tags: Value) -> Answer<()> {
        check_tags(&tags)?;
        let Resource { kind, mut document, .. } = self.existing(id)?.clone();
        rule(kind.place != Place::Parent, format!("A {} has no tags.", kind.name))?;
        document.set("tags", tags);
        self.state.store.save(id, kind, document);
        Ok(())
    }

    /// `{id}/providers/Microsoft.Resources/tags/default`.
    pub fn serve_tags(&mut self) -> Answer {
        let (request, id) = (self.request, self.request.id.parent());
        let resource = self.existing(&id)?;
        let (kind, mut tags) = (resource.kind, resource.document.at("tags").clone());
        if request.is_write() {
            self.claim(&id, kind)?;
            let mut given = request.body.at("properties.tags").clone();
            match (request.method(), request.body.text("operation")) {
                ("PUT", _) | (_, "Replace") => {}
                (_, "Merge") => given.fill(tags),
                (_, "Delete") => {
                    let kept = tags.entries("").filter(|(key, _)| given.get(key).is_none());
                    given = kept.map(|(key, value)| (key, value.clone())).collect();
                }
                _ => rule(false, "The operation must be Merge, Replace or Delete.")?,
            }
            tags = given;
            self.retag(&id, tags.clone())?;
        }
        tags.fill(json!({}));
        Reply::ok(
            json!({"id": request.id.to_string(), "name": "default", "properties": {"tags": tags}}),
        )
    }

    fn delete(&mut self, kind: &'static Kind) -> Answer {
        let id = &self.request.id;
        let resource = match self.existing(id) {
            Err(error) if kind == &GROUP => return Err(error),
            Err(_) => return Ok(Reply::new(204, Value::Null)),
            Ok(resource) => resource,
        };
        let covers = |lock: &&Resource| id.is_within(&lock.id.parent()) || lock.id.is_within(id);
        let lock = self.state.store.of_kind(&kinds::LOCK).find(covers);
        if let Some(lock) = lock.filter(|_| kind != &kinds::LOCK) {
            let message = format!("The scope '{}' is locked.", lock.id.parent());
            return Err(conflict("ScopeLocked", message));
        }
        if [&postgres::CONFIGURATION, &key_vault::SECRET].contains(&kind)
            || resource.owner == Some(id.parent())
        {
            return Err(not_allowed("DELETE", id));
        }
        if kind == &pool::POOL {
            pool::check_system_pool(&self.state.store, &id.parent(), Some(id))?;
        }
        if kind == &storage::CONTAINER {
            leases::check_deletable(&resource.document)?;
        }
        // A group's deletion is accepted, and fails later.
        if kind != &GROUP {
            self.state.store.check_removable(id)?;
        }
        if kind.deleting != Style::Immediate {
            return Ok(self.begin(id, kind, Work::Delete, kind.deleting));
        }
        self.state.store.remove(id, Duration::ZERO);
        Reply::ok(Value::Null)
    }
}

fn not_allowed(method: &str, id: &Id) -> ArmError {
    ArmError::new(405, "MethodNotAllowed", format!("{method} is not allowed on {id}."))
}
