//! The options outside `target` that mean something only on one target, or default differently.

use serde_json::{Map, Value, json};

use super::problem::Report;
use super::{ExternalDns, KeyPath, Patch, RecordSource, Shape, TargetKind, TargetSet};

const SOURCES: &str = "/dns/external_dns/sources";

/// Refuses what belongs to another target, and fills in this one's own defaults.
pub(super) fn suit(answers: &mut Value, report: &mut Report) {
    let Some(target) = target_of(answers) else { return };
    let has_own_sources = answers.pointer(SOURCES).is_some();
    Suiting { target, report }.visit(Shape::root(), answers, &KeyPath::root());
    // OpenShift makes a Route only for the Ingresses of its own router.
    let runs_proxy = ["traefik", "nginx"].iter().any(|it| answers["ingress"]["controller"] == *it);
    if let Some(Value::Array(usual)) =
        answers.pointer_mut(SOURCES).filter(|_| runs_proxy && !has_own_sources)
    {
        usual.push("ingress".into());
    }
    if answers["ingress"]["gateway_api"] == true && !has_own_sources {
        let usual = answers.pointer(SOURCES).cloned();
        let mut sources = usual.unwrap_or_else(|| json!(ExternalDns::default().sources));
        sources
            .as_array_mut()
            .into_iter()
            .for_each(|it| it.push(json!(RecordSource::GatewayHttproute)));
        Patch::from(json!({ "dns": { "external_dns": { "sources": sources } } })).apply_to(answers);
    }
}

/// The key that is chosen under `target`.
pub(super) fn target_of(answers: &Value) -> Option<TargetKind> {
    let chosen = answers.get("target")?;
    TargetKind::from_key(chosen.as_str().or_else(|| Some(chosen.as_object()?.keys().next()?))?)
}

struct Suiting<'a> {
    target: TargetKind,
    report: &'a mut Report,
}

impl Suiting<'_> {
    fn visit(&mut self, shape: &Shape, value: &mut Value, path: &KeyPath) {
        match (shape, value) {
            (Shape::Choice(choices), Value::String(word)) => {
                let chosen = choices.iter().find(|choice| choice.value == *word);
                if let Some(only) = chosen.and_then(|choice| self.other(&choice.target)) {
                    let message = format!("is `{word}`, which is only for the {only} target");
                    self.report.error(path, message, "choose another, or leave the key out");
                }
            }
            (Shape::List { item, .. }, Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    self.visit(item, value, &path.child(index));
                }
            }
            (Shape::Map { entry, .. }, Value::Object(entries)) => {
                for (key, value) in entries {
                    self.visit(entry, value, &path.child(key));
                }
            }
            (_, Value::Object(entries)) => self.fields(shape, entries, path),
            _ => {}
        }
    }

    fn fields(&mut self, shape: &Shape, entries: &mut Map<String, Value>, path: &KeyPath) {
        for field in shape.fields() {
            let path = path.child(&field.key);
            match (entries.get_mut(&field.key), self.other(&field.target)) {
                (Some(_), Some(only)) => {
                    let message = format!("is only for the {only} target");
                    self.report.error(&path, message, "remove it");
                }
                (Some(value), None) => self.visit(&field.shape, value, &path),
                (None, _) if matches!(shape, Shape::Group(_)) => {
                    let mut below = Map::new();
                    if let Shape::Group(_) = field.shape {
                        self.fields(&field.shape, &mut below, &path);
                    }
                    let own = field.target_defaults.get(self.target.key()).cloned();
                    let value = own.or((!below.is_empty()).then(|| below.into()));
                    entries.extend(value.map(|value| (field.key.clone(), value)));
                }
                (None, _) => {}
            }
        }
    }

    fn other<'t>(&self, only: &'t Option<TargetSet>) -> Option<&'t TargetSet> {
        only.as_ref().filter(|only| !only.contains(self.target))
    }
}
