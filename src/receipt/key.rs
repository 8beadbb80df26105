//! The shared key that authenticates a receipt and lets it cover secrets.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub const KEY_VARIABLE: &str = "PLANGATE_RECEIPT_KEY";

/// An HMAC-SHA256 key. It has no `Debug`, so it cannot be printed.
#[derive(Clone)]
pub struct Key(Hmac<Sha256>);

/// Keeps a tag made for one use from standing in for another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Signature,
    File,
    Value,
    Address,
    Code,
    Approvals,
}

impl Key {
    /// `None` for an empty key, which would authenticate nothing.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        Hmac::new_from_slice(bytes).ok().filter(|_| !bytes.is_empty()).map(Self)
    }

    pub fn tag(&self, purpose: Purpose, message: &[u8]) -> [u8; 32] {
        self.start(purpose, message).finalize().into_bytes().into()
    }

    /// Compares in constant time.
    pub fn made(&self, tag: &[u8], purpose: Purpose, message: &[u8]) -> bool {
        self.start(purpose, message).verify_slice(tag).is_ok()
    }

    fn start(&self, purpose: Purpose, message: &[u8]) -> Hmac<Sha256> {
        let label: &[u8] = match purpose {
            Purpose::Signature => b"plangate signature\0",
            Purpose::File => b"plangate file\0",
            Purpose::Value => b"plangate value\0",
            Purpose::Address => b"plangate address\0",
            Purpose::Code => b"plangate code\0",
            Purpose::Approvals => b"plangate approvals\0",
        };
        self.0.clone().chain_update(label).chain_update(message)
    }
}
