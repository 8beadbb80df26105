//! The protobuf messages of the `tfplan` member, as far as they are used. Other fields are skipped.
//!
//! Nothing here may be printed: values, variables and import ids are in the clear.

use prost::Message;
use prost::bytes::Bytes;

/// Decoded first, since the other fields mean nothing in a version that is not known.
#[derive(Message)]
pub struct Header {
    #[prost(uint64, tag = "1")]
    pub format_version: u64,
    #[prost(string, tag = "14")]
    pub engine_version: String,
}

/// What both engines write.
#[derive(Message)]
pub struct Plan {
    #[prost(message, repeated, tag = "2")]
    pub variables: Vec<Variable>,
    /// Each is an [`Entry`], decoded in its turn.
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub changes: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "18")]
    pub drift: Vec<Bytes>,
    /// Each is an [`Output`].
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub outputs: Vec<Bytes>,
    #[prost(string, repeated, tag = "5")]
    pub targets: Vec<String>,
    #[prost(uint64, tag = "17")]
    pub mode: u64,
    #[prost(message, repeated, tag = "19")]
    pub checks: Vec<Check>,
    #[prost(bool, tag = "20")]
    pub errored: bool,
    #[prost(string, tag = "21")]
    pub timestamp: String,
}

/// The engines number their own fields independently, so each one's are read only from its plans.
#[derive(Message)]
pub struct TerraformFields {
    #[prost(bool, tag = "25")]
    pub applyable: bool,
    #[prost(bool, tag = "26")]
    pub complete: bool,
    #[prost(message, repeated, tag = "27")]
    pub deferred: Vec<Deferred>,
    /// Each is an [`Invocation`].
    #[prost(bytes = "bytes", repeated, tag = "30")]
    pub invocations: Vec<Bytes>,
    #[prost(message, repeated, tag = "31")]
    pub deferred_invocations: Vec<Deferred>,
}

#[derive(Message)]
pub struct OpenTofuFields {
    #[prost(string, repeated, tag = "6")]
    pub excludes: Vec<String>,
}

#[derive(Message)]
pub struct Variable {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub value: Packed,
}

/// A value in msgpack.
#[derive(Message)]
pub struct Packed {
    #[prost(bytes = "bytes", tag = "1")]
    pub msgpack: Bytes,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = "13")]
    pub address: String,
    #[prost(string, tag = "14")]
    pub previous_address: String,
    #[prost(string, tag = "7")]
    pub deposed: String,
    #[prost(string, tag = "8")]
    pub provider: String,
    /// Optional so that its absence, which would read as a no-op, can be refused.
    #[prost(message, optional, tag = "9")]
    pub change: Option<Change>,
    #[prost(message, repeated, tag = "11")]
    pub replace_paths: Vec<Path>,
    #[prost(uint64, tag = "12")]
    pub reason: u64,
}

#[derive(Message)]
pub struct Change {
    #[prost(uint64, tag = "1")]
    pub action: u64,
    #[prost(message, repeated, tag = "2")]
    pub values: Vec<Packed>,
    #[prost(message, repeated, tag = "3")]
    pub before_sensitive: Vec<Path>,
    #[prost(message, repeated, tag = "4")]
    pub after_sensitive: Vec<Path>,
    /// A [`TerraformImport`] or an [`OpenTofuImport`].
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub importing: Option<Bytes>,
}

#[derive(Message)]
pub struct TerraformImport {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(bool, tag = "2")]
    pub unknown: bool,
    #[prost(message, optional, tag = "3")]
    pub identity: Option<Packed>,
}

#[derive(Message)]
pub struct OpenTofuImport {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(message, optional, tag = "2")]
    pub identity: Option<Packed>,
}

#[derive(Message)]
pub struct Path {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<Step>,
}

/// One of the two is set.
#[derive(Message)]
pub struct Step {
    #[prost(string, tag = "1")]
    pub attribute: String,
    #[prost(message, optional, tag = "2")]
    pub key: Option<Packed>,
}

#[derive(Message)]
pub struct Output {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub change: Option<Change>,
    #[prost(bool, tag = "3")]
    pub sensitive: bool,
}

#[derive(Message)]
pub struct Check {
    #[prost(string, tag = "2")]
    pub address: String,
    #[prost(uint64, tag = "3")]
    pub status: u64,
    #[prost(message, repeated, tag = "4")]
    pub instances: Vec<CheckInstance>,
}

#[derive(Message)]
pub struct CheckInstance {
    #[prost(string, tag = "1")]
    pub address: String,
    #[prost(uint64, tag = "2")]
    pub status: u64,
    #[prost(string, repeated, tag = "3")]
    pub messages: Vec<String>,
}

#[derive(Message)]
pub struct Deferred {
    #[prost(message, required, tag = "1")]
    pub deferral: Deferral,
    /// An [`Entry`] or an [`Invocation`].
    #[prost(bytes = "bytes", tag = "2")]
    pub subject: Bytes,
}

#[derive(Message)]
pub struct Deferral {
    #[prost(uint64, tag = "1")]
    pub reason: u64,
}

#[derive(Message)]
pub struct Invocation {
    #[prost(string, tag = "1")]
    pub address: String,
    #[prost(string, tag = "2")]
    pub provider: String,
    #[prost(message, optional, tag = "4")]
    pub arguments: Option<Packed>,
    #[prost(message, repeated, tag = "5")]
    pub sensitive: Vec<Path>,
    #[prost(message, optional, tag = "6")]
    pub trigger: Option<Trigger>,
}

#[derive(Message)]
pub struct Trigger {
    #[prost(string, tag = "1")]
    pub resource: String,
    #[prost(uint64, tag = "2")]
    pub event: u64,
}
