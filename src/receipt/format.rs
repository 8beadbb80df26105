//! The receipt as it is stored, and its signature.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::empty_blocks::EmptyBlock;
use super::file_digest::FileDigest;
use super::key::{Key, Purpose};
use super::overwrites::Overwritten;
use super::tree::{Digest, Node};
use crate::policy::Level;
use crate::review::report::Verdict;
use crate::value::{Text, json_error};

pub const FORMAT_VERSION: &str = "1.0";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub format_version: Text,
    pub reviewed_at: Timestamp,
    pub commit: Option<Text>,
    pub policy_digest: Text,
    pub fail_on: Threshold,
    pub verdict: Verdict,
    /// Whether every plan was read, and none was refused under `fail_on`.
    pub accepted: bool,
    pub plans: Vec<PlanRecord>,
    /// Over every other field, those that this version does not know included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// The `--fail-on` of the review.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    Block,
    Review,
    Never,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanRecord {
    pub name: Text,
    /// Whether the name says which root this is, and is not just a file's.
    pub names_root: bool,
    pub verdict: Verdict,
    /// Absent if the plan could not be read.
    pub file_digest: Option<FileDigest>,
    pub lineage: Option<Text>,
    pub serial: Option<u64>,
    pub planned_at: Option<Timestamp>,
    /// The open findings above a notice: what the reviewer saw and accepted.
    pub findings: Vec<FindingRecord>,
    pub waivers: Vec<WaiverRecord>,
    pub changes: Vec<ChangeRecord>,
    /// Whether the changes have `identity`, `overwrites` and `empty_blocks`. Those of the first release do not.
    #[serde(default)]
    pub extended: bool,
}

/// The state that a saved plan was made from. The lineage is empty when there was none yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StateMark {
    pub lineage: Text,
    pub serial: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingRecord {
    pub rule: Text,
    pub level: Level,
    pub address: Option<Text>,
    /// By which it is approved. The first release wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WaiverRecord {
    pub rule: Text,
    pub address: Option<Text>,
    pub reason: Text,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeRecord {
    /// With its keys masked if one of them holds a secret.
    pub address: Text,
    /// The whole of a masked address, under the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address_digest: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deposed: Option<Text>,
    pub action: Text,
    /// Sums up the rest, less what the change leaves alone and what is volatile.
    pub fingerprint: Digest,
    /// What matters beside the values: which object it is, where it comes from, what it runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub context: BTreeMap<String, Node>,
    /// For each attribute that is unknown, what the configuration computes it from.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, Node>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Node>,
    /// Which object it is, where `id` and `arn` do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Node>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub overwrites: BTreeMap<String, Overwritten>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub empty_blocks: BTreeSet<EmptyBlock>,
    /// It only rebuilds what a fresh checkout lacks, so another plan may do without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub routine: bool,
}

impl ChangeRecord {
    /// Whether the policy of the review made this top-level attribute volatile.
    pub fn is_volatile(&self, attribute: &str) -> bool {
        let Some(Node::Map(attributes)) = &self.attributes else { return false };
        matches!(attributes.get(attribute), Some(Node::Leaf(leaf)) if leaf.volatile)
    }

    /// Whether it made any part of it volatile.
    pub fn has_volatile_part(&self, attribute: &str) -> bool {
        let Some(Node::Map(attributes)) = &self.attributes else { return false };
        attributes.get(attribute).is_some_and(|node| node.any_leaf(&|leaf| leaf.volatile))
    }
}

/// Why a text is no receipt. No message repeats anything from it: it may be a plan given by mistake.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReceiptError {
    #[error("it is not a receipt; write one with `plangate check PLAN --receipt FILE`")]
    NotAReceipt,
    #[error("its format_version is not 1.x; a newer plangate may read it")]
    UnknownFormat,
    #[error("it is damaged ({0}); fetch it again, or write a new one with `plangate check PLAN --receipt FILE`")]
    Damaged(String),
}

/// A receipt that was read, with the bytes that its signature should cover.
pub struct Stored {
    pub receipt: Receipt,
    signed: Vec<u8>,
}

impl Receipt {
    /// Reads a receipt's text. Whether to trust it is for [`super::Verifier`] to say.
    pub fn parse(text: &str) -> Result<Stored, ReceiptError> {
        let damaged = |error| ReceiptError::Damaged(json_error(&error));
        if !text.contains("\"reviewed_at\"") && !text.contains("\"policy_digest\"") {
            return Err(ReceiptError::NotAReceipt);
        }
        let document: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
        let version = document.get("format_version").and_then(serde_json::Value::as_str);
        if version.ok_or(ReceiptError::NotAReceipt)?.split('.').next() != Some("1") {
            return Err(ReceiptError::UnknownFormat);
        }
        let signed = signed_bytes(document);
        Ok(Stored { receipt: serde_json::from_str(text).map_err(damaged)?, signed })
    }

    /// The text to store, signed if there is a key.
    pub fn into_text(mut self, key: Option<&Key>) -> Result<String, serde_json::Error> {
        if let Some(key) = key {
            let signed = signed_bytes(serde_json::to_value(&self)?);
            self.signature = Some(hex::encode(key.tag(Purpose::Signature, &signed)));
        }
        Ok(serde_json::to_string_pretty(&self)? + "\n")
    }
}

impl Stored {
    pub fn is_signed_with(&self, key: &Key) -> bool {
        let signature = self.receipt.signature.as_ref().and_then(|text| hex::decode(text).ok());
        signature.is_some_and(|signature| key.made(&signature, Purpose::Signature, &self.signed))
    }
}

/// Compact and with sorted keys, so that reformatting a receipt does not break it.
pub fn signed_bytes(mut document: serde_json::Value) -> Vec<u8> {
    if let Some(fields) = document.as_object_mut() {
        fields.remove("signature");
    }
    document.sort_all_objects();
    document.to_string().into_bytes()
}
