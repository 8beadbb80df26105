//! The ways in which a fresh plan can differ from the reviewed one.

use std::fmt;

use crate::value::Text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub address: Text,
    /// Empty when it is about the whole change.
    pub path: Text,
    pub kind: Kind,
    /// What a policy would have to call volatile to accept it, if that can help.
    pub volatile: Option<Volatile>,
}

/// An attribute as `[[receipt.volatile]]` names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Volatile {
    pub type_name: Text,
    pub attribute: Text,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// A change, with its action, that was not reviewed.
    New(Text),
    /// A reviewed change that is no longer planned.
    Gone(Text),
    /// The same, under `--allow-subset`.
    LeftOut(Text),
    Action {
        reviewed: Text,
        fresh: Text,
    },
    Value,
    Secret,
    Added,
    Removed,
    NowUnknown,
    /// It is unknown in both plans, and computed from other things.
    References,
    /// The planned value is the reviewed one, but reaching it now overwrites more.
    NowWritten,
    EmptyBlock,
    /// Both plans write the same value, over different ones.
    OtherStart,
    /// A well-known module makes the object again in each checkout.
    Rebuilt,
    NowKnown,
    Volatile,
    /// It has another value, and neither plan changes it.
    Refreshed,
    Reordered,
    /// It is secret, and the key is missing on one side.
    NotCompared,
}

impl Kind {
    pub fn is_accepted(&self) -> bool {
        matches!(
            self,
            Self::LeftOut(_)
                | Self::OtherStart
                | Self::Rebuilt
                | Self::NowKnown
                | Self::Volatile
                | Self::Refreshed
                | Self::Reordered
                | Self::NotCompared
        )
    }

    /// Whether it is about an attribute's planned value, which a policy can call volatile.
    pub fn can_be_volatile(&self) -> bool {
        matches!(self, Self::Value | Self::Secret | Self::Added | Self::Removed | Self::NowUnknown | Self::References)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::New(action) => return write!(f, "new: {action} was not reviewed"),
            Self::Gone(action) | Self::LeftOut(action) => return write!(f, "gone: {action} is no longer planned"),
            Self::Action { reviewed, fresh } => return write!(f, "different action: {reviewed} became {fresh}"),
            Self::Value => "different value",
            Self::Secret => "different sensitive value",
            Self::Added => "new: not in the reviewed plan",
            Self::Removed => "gone: only in the reviewed plan",
            Self::NowUnknown => "different: known at review, unknown now",
            Self::References => "different: computed from other references",
            Self::NowWritten => "new: overwrites a value that changed since the review",
            Self::EmptyBlock => "different: an empty block came or went",
            Self::OtherStart => "the same new value, over another old one",
            Self::Rebuilt => "its module builds it again in each checkout",
            Self::NowKnown => "unknown at review, known now",
            Self::Volatile => "differs, and the policy calls it volatile",
            Self::Refreshed => "changed elsewhere; neither plan touches it",
            Self::Reordered => "the same members in another order",
            Self::NotCompared => "sensitive, not compared without a key",
        })
    }
}
