//! Outputs as other tools read them: raw values by key.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::engine::{Fault, Output};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum OutputValue {
    Text(String),
    List(Vec<String>),
}

#[derive(Debug, Default)]
pub struct OutputMap {
    pub values: BTreeMap<String, OutputValue>,
    /// Whether the cluster exists.
    pub exists: bool,
    /// Why the outputs from inside the cluster are missing, if they are.
    pub unread: Option<Fault>,
}

impl OutputValue {
    pub fn joined(&self, separator: &str) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::List(items) => items.join(separator),
        }
    }
}

impl OutputMap {
    /// Adds nothing for a value that is missing or empty.
    pub fn text(&mut self, key: &str, value: Option<impl AsRef<str>>) {
        let value = value.as_ref().map(AsRef::as_ref).filter(|it| !it.is_empty());
        self.values.extend(value.map(|it| (key.to_owned(), OutputValue::Text(it.to_owned()))));
    }

    /// Keeps the order, and drops repeats.
    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl Into<String>>) {
        let items: indexmap::IndexSet<String> = items.into_iter().map(Into::into).collect();
        self.values.insert(key.to_owned(), OutputValue::List(items.into_iter().collect()));
    }

    /// Adds the outputs of a run's summary, which has its lists as text.
    pub fn add_summary(&mut self, outputs: impl IntoIterator<Item = Output>) {
        for Output { key, value, .. } in outputs {
            match key.starts_with("name_servers.") || key == "sign_in.redirect_urls" {
                true => self.list(&key, value.split([',', ' ']).filter(|it| !it.is_empty())),
                false => self.text(&key, Some(value)),
            }
        }
    }
}
