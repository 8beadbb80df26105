//! The tables of losses, and their entries for one type.

use super::{Authority, Carrier, Exception, Expiry, Inline, Parent, Removal, Rival, Selector, Setting};
use crate::policy::catalogue::Table;

pub const PARENT: Table<Parent> = Table::under("losses.parent");
pub const PROTECTION: Table<Setting> = Table::under("losses.protection");
pub const DATA: Table<Setting> = Table::under("losses.data");
pub const DISRUPTION: Table<Setting> = Table::under("losses.disruption");
pub const IRREVERSIBLE: Table<Setting> = Table::under("losses.irreversible");
pub const GUARD: Table<Removal> = Table::under("losses.guard");
pub const NEEDED: Table<Removal> = Table::under("losses.needed");
pub const RETAINER: Table<Removal> = Table::under("losses.retainer");
pub const EXCEPTION: Table<Exception> = Table::under("losses.exception");
pub const CARRIER: Table<Carrier> = Table::under("losses.carrier");
pub const SELECTOR: Table<Selector> = Table::under("losses.selector");
pub const EXPIRY: Table<Expiry> = Table::under("losses.expiry");
pub const AUTHORITY: Table<Authority> = Table::under("losses.authority");
pub const INLINE: Table<Inline> = Table::under("losses.inline");

/// The entries that concern one type.
pub struct Facts {
    /// The first says which objects are settings of one and the same thing.
    pub parents: Vec<&'static Parent>,
    pub protections: Vec<&'static Setting>,
    pub data: Vec<&'static Setting>,
    pub disruptions: Vec<&'static Setting>,
    pub irreversible: Vec<&'static Setting>,
    /// The ways in which the resource is itself a protection.
    pub guards: Vec<&'static Removal>,
    /// The ways in which traffic or a workload depends on it.
    pub needed: Vec<&'static Removal>,
    /// The ways in which it keeps data from expiring.
    pub retainers: Vec<&'static Removal>,
    pub exceptions: Vec<&'static Exception>,
    pub carrier: Option<&'static Carrier>,
    pub selector: Option<&'static Selector>,
    pub expiry: Option<&'static Expiry>,
    pub authority: Option<&'static Authority>,
    /// The lists that the type holds inline.
    pub inline: Vec<&'static Inline>,
    /// The inline lists that the type adds to from outside.
    pub separate: Vec<(&'static Inline, &'static Rival)>,
}

impl Facts {
    pub fn of(type_name: &str) -> Self {
        let (mut inline, mut separate) = (Vec::new(), Vec::new());
        for list in INLINE.about(type_name) {
            match list.separate.iter().find(|rival| rival.type_name == type_name) {
                Some(rival) => separate.push((list, rival)),
                None => inline.push(list),
            }
        }
        Self {
            parents: PARENT.about(type_name),
            protections: PROTECTION.about(type_name),
            data: DATA.about(type_name),
            disruptions: DISRUPTION.about(type_name),
            irreversible: IRREVERSIBLE.about(type_name),
            guards: GUARD.about(type_name),
            needed: NEEDED.about(type_name),
            retainers: RETAINER.about(type_name),
            exceptions: EXCEPTION.about(type_name),
            carrier: CARRIER.about(type_name).first().copied(),
            selector: SELECTOR.about(type_name).first().copied(),
            expiry: EXPIRY.about(type_name).first().copied(),
            authority: AUTHORITY.about(type_name).first().copied(),
            inline,
            separate,
        }
    }
}
