//! Checks the body of a `PUT`, completes it as the service would, and stores it.

use std::{ops::RangeInclusive, time::Duration};

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::{
    catalog,
    document::{Document, fits, is_among, new_guid},
    error::{Answer, conflict, invalid, require, rule},
    id::Id,
    kinds::{Inline, Kind, Omitted, Place},
    store::{HIDDEN, Store},
};
use crate::settings::Settings;

/// A resource that is being validated before it is stored.
pub struct Draft<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub id: &'a Id,
    /// Null if the resource is new.
    pub before: &'a Value,
    pub document: Value,
}

impl Draft<'_> {
    pub fn is_new(&self) -> bool {
        self.before.is_null()
    }

    pub fn parent(&self) -> &Value {
        self.store.document(&self.id.parent())
    }

    /// The documents of the other resources of this kind under the same parent.
    pub fn siblings(&self, kind: &'static Kind) -> impl Iterator<Item = &Value> {
        let all = self.store.children(&self.id.parent(), kind).into_iter();
        all.filter(|it| it.id != *self.id).map(|it| &it.document)
    }

    pub fn default_properties(&mut self, defaults: Value) {
        self.document.fill(json!({"properties": defaults}));
    }

    /// Sets a read-only field once, at creation.
    pub fn assign(&mut self, path: &str, value: impl Into<Value>) {
        let kept = Some(self.before.at(path).clone()).filter(|it| !it.is_null());
        self.document.set(path, kept.unwrap_or_else(|| value.into()));
    }

    pub fn assign_guid(&mut self, path: &str) {
        self.assign(path, new_guid());
    }

    /// Keeps the value from before if the body gives none.
    pub fn inherit(&mut self, path: &str) {
        if self.document.at(path).is_null() {
            self.document.set(path, self.before.at(path).clone());
        }
    }

    pub fn one_of(&self, path: &str, choices: &str) -> Answer<()> {
        let holds = is_among(choices, self.document.text(path));
        rule(holds, format!("{path} must be one of: {}.", choices.replace(' ', ", ")))
    }

    pub fn between(&self, path: &str, range: RangeInclusive<i64>) -> Answer<i64> {
        let number = self.document.at(path).as_i64().filter(|it| range.contains(it));
        let (least, most) = range.into_inner();
        let message = format!("{path} must be an integer from {least} to {most}.");
        number.ok_or_else(|| invalid("InvalidParameter", message))
    }

    pub fn matching(&self, path: &str, pattern: &str) -> Answer<()> {
        rule(fits(pattern, self.document.text(path)), format!("{path} must match {pattern}."))
    }
}

/// A range with no host bits set.
pub fn parse_range(text: &str) -> Answer<Ipv4Net> {
    let range = text.parse::<Ipv4Net>().ok().filter(|range| *range == range.trunc());
    range.ok_or_else(|| invalid("InvalidCIDRNotation", format!("'{text}' is not a valid range.")))
}

pub fn check_tags(tags: &Value) -> Answer<()> {
    let is_map = tags.is_null() || tags.is_object();
    require(
        is_map && tags.entries("").count() <= 50,
        "InvalidTag",
        "At most 50 tags are allowed.",
    )?;
    for (key, value) in tags.entries("") {
        let is_name = fits(r"[^<>%&\\?/]+", key) && key.chars().count() <= 512;
        let message = format!("The tag name '{key}' is too long or has one of <>%&\\?/.");
        require(is_name, "InvalidTagNameCharacters", message)?;
        let is_value = value.as_str().is_some_and(|text| text.chars().count() <= 256);
        let message = format!("The value of tag '{key}' must be text of at most 256 characters.");
        require(is_value, "InvalidTagValueLength", message)?;
    }
    Ok(())
}

/// Replaces the resource: omitted fields are dropped, unless they are immutable or inherited.
/// After an error `store` is half changed, so callers pass a copy.
pub fn put(
    store: &mut Store,
    settings: &Settings,
    id: &Id,
    kind: &'static Kind,
    mut document: Value,
) -> Answer<()> {
    let properties = document.at("properties");
    let is_shaped = document.is_object() && (properties.is_null() || properties.is_object());
    require(is_shaped, "InvalidRequestContent", "The request content is not a resource.")?;
    let message = format!("The name '{}' does not match {}.", id.name(), kind.names);
    require(fits(kind.names, id.name()), "InvalidResourceName", message)?;
    for read_only in ["id", "name", "type", "etag", "eTag", "properties.provisioningState", HIDDEN]
    {
        document.set(read_only, Value::Null);
    }
    document.fill(json!({"properties": {}}));
    check_tags(document.at("tags"))?;

    let before = store.document(id).clone();
    let mut draft = Draft { store, settings, id, before: &before, document };
    check_location(&mut draft, kind)?;
    kind.fixed.iter().for_each(|path| draft.inherit(path));
    check_links(&draft, kind)?;
    (kind.check)(&mut draft)?;
    let mut document = draft.document;
    for path in kind.fixed.iter().filter(|_| !before.is_null()) {
        let spelt = |it: &Value| it.has(path).then(|| it.at(path).to_string().to_lowercase());
        let message = format!("Changing property '{path}' is not allowed.");
        require(spelt(&before) == spelt(&document), "PropertyChangeNotAllowed", message)?;
    }

    let listed = kind.inline.as_ref().map(|inline| (inline, document.at(inline.path).clone()));
    if let Some((inline, _)) = listed {
        document.set(inline.path, Value::Null);
    }
    store.save(id, kind, document);
    if let Some((inline, entries)) = listed {
        put_children(store, settings, id, inline, &entries)?;
    }
    (kind.follow_up)(store, id)
}

fn check_location(draft: &mut Draft, kind: &Kind) -> Answer<()> {
    let location = draft.document.text("location").to_lowercase().replace(' ', "");
    let is_offered = match kind.place {
        Place::Parent => return Ok(()),
        Place::Global => location == "global",
        Place::Region => catalog::region(draft.settings, &location).is_some(),
    };
    require(!location.is_empty(), "LocationRequired", "The location property is required.")?;
    let message = format!("The location '{location}' is not available for {}.", kind.name);
    require(is_offered, "LocationNotAvailableForResourceType", message)?;
    let present = draft.before.text("location");
    if !draft.is_new() && present != location {
        let is_group = kind == &super::kinds::GROUP;
        let code =
            if is_group { "InvalidResourceGroupLocation" } else { "InvalidResourceLocation" };
        let message = format!("'{}' already exists in location '{present}'.", draft.id.name());
        return Err(conflict(code, message));
    }
    draft.document.set("location", location);
    Ok(())
}

fn check_links(draft: &Draft, kind: &'static Kind) -> Answer<()> {
    let region_of = |id: &Id, document: &Value| {
        let own = Some(document.text("location")).filter(|it| !it.is_empty());
        own.unwrap_or(draft.store.document(&id.parent()).text("location")).to_owned()
    };
    for (link, target) in kind.linked(&draft.document) {
        let message = format!("'{target}' at {} is not the id of a {}.", link.path, link.to);
        let is_typed = target.type_name().eq_ignore_ascii_case(link.to);
        require(is_typed && target.group().is_some(), "LinkedInvalidPropertyId", message)?;
        let found = draft.store.find(&target).ok().filter(|it| it.state != "Deleting");
        let is_near = |it: &Value| region_of(&target, it) == region_of(draft.id, &draft.document);
        let Some(found) = found.filter(|it| !link.is_regional || is_near(&it.document)) else {
            let message = format!("{target}, which {} names, is not in its region.", draft.id);
            return Err(invalid("InvalidResourceReference", message));
        };
        let message = format!("{target} is in state {}, and cannot be used yet.", found.state);
        require(found.state == "Succeeded", "ReferencedResourceNotProvisioned", message)?;
    }
    Ok(())
}

fn put_children(
    store: &mut Store,
    settings: &Settings,
    parent: &Id,
    inline: &Inline,
    entries: &Value,
) -> Answer<()> {
    let is_list = entries.is_null() || entries.is_array();
    require(is_list, "InvalidRequestFormat", format!("{} must be a list.", inline.path))?;
    let collection = inline.kind.name.rsplit('/').next().unwrap_or_default();
    let id_of = |entry: &Value| parent.child(collection, entry.text("name"));
    let listed: Vec<Id> = entries.items("").iter().map(id_of).collect();
    let removes = match inline.omitted {
        Omitted::Removed => true,
        Omitted::RemovedIfOthersListed => entries.is_array(),
        Omitted::Kept => false,
    };
    let present = store.children(parent, inline.kind).into_iter().map(|it| it.id.clone());
    for id in present.filter(|id| removes && !listed.contains(id)).collect::<Vec<_>>() {
        store.check_removable(&id)?;
        store.remove(&id, Duration::ZERO);
    }
    for (entry, id) in entries.items("").iter().zip(&listed) {
        let is_named = id.parent() == *parent && listed.iter().filter(|it| *it == id).count() == 1;
        let message = format!("Each entry of {} needs a name of its own.", inline.path);
        require(is_named, "InvalidRequestFormat", message)?;
        put(store, settings, id, inline.kind, inline.body(entry))?;
    }
    Ok(())
}
