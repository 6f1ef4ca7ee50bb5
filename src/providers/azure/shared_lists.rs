//! Lists to which others add entries. Those entries are not drift, and survive a write.

use serde_json::Value;

use super::document::project;
use super::items;

/// Each holds a pointer to the list.
#[derive(Clone, Copy)]
pub(super) enum SharedList {
    /// Nothing says who added an entry, so none is ever taken out.
    Growing(&'static str),
    /// keelup has one entry. If it is not as wanted, it is the first.
    OneOwn(&'static str),
}

impl SharedList {
    fn pointer(self) -> &'static str {
        let (Self::Growing(pointer) | Self::OneOwn(pointer)) = self;
        pointer
    }

    /// keelup's entries and the others. None unless `wanted` has the list.
    fn split(self, found: &Value, wanted: &Value) -> Option<(Vec<Value>, Vec<Value>)> {
        let wanted = wanted.pointer(self.pointer())?.as_array()?;
        let is_wanted = |entry: &Value| wanted.iter().any(|it| project(entry, it) == *it);
        let (mut own, mut others): (Vec<_>, Vec<_>) =
            items(found, self.pointer()).iter().cloned().partition(is_wanted);
        if matches!(self, Self::OneOwn(_)) && own.is_empty() && !others.is_empty() {
            own.push(others.remove(0));
        }
        Some((own, others))
    }

    /// Leaves only keelup's entries in `found`.
    pub fn narrow(self, found: &mut Value, wanted: &Value) {
        if let Some(((own, _), list)) =
            self.split(found, wanted).zip(found.pointer_mut(self.pointer()))
        {
            *list = own.into();
        }
    }

    /// Adds the others' entries to `wanted`.
    pub fn widen(self, found: &Value, wanted: &mut Value) {
        if let Some(((_, others), Value::Array(list))) =
            self.split(found, wanted).zip(wanted.pointer_mut(self.pointer()))
        {
            list.extend(others);
        }
    }
}
