//! The kinds that add-ons are made of, for a target's catalog.

use crate::engine::{Catalog, CatalogEntryBuilder, Kind};
use crate::providers::kubernetes::{AccountAnnotations, Certificate, Object};

/// For a cluster of kind `C` that keelup builds. Returns the catalog entry for [`Object`].
pub fn add_kinds_inside<C: Kind>(kinds: &mut Catalog) -> CatalogEntryBuilder<'_> {
    kinds.add::<AccountAnnotations>().goes_with::<C>().may_be_unreachable();
    kinds.add::<Certificate>().goes_with::<C>().may_be_unreachable();
    kinds.add::<Object>().goes_with::<C>().may_be_unreachable().held_by::<Certificate>()
}
