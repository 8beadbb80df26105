//! Digests, UUIDs and ciphers.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, Pkcs1PrivateDecryptingKey, PrivateDecryptingKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::{Builder, Uuid};

use super::encodings::{from_base64, utf8};
use super::files::existing_file;
use super::{Arguments, Function, string};
use crate::lang::Value;
use crate::lang::error::{At, Result, error, fail};
use crate::os::random;

pub static FUNCTIONS: &[Function] = &[
    string("base64sha256", 1..=1, |args| Ok(in_base64::<Sha256>(args.text(0)?.as_bytes()))),
    string("base64sha512", 1..=1, |args| Ok(in_base64::<Sha512>(args.text(0)?.as_bytes()))),
    string("bcrypt", 1..=2, |args| args.on_apply(|| hash_password(args))),
    string("filebase64sha256", 1..=1, |args| Ok(in_base64::<Sha256>(&existing_file(args.get(0), args.scope)?))),
    string("filebase64sha512", 1..=1, |args| Ok(in_base64::<Sha512>(&existing_file(args.get(0), args.scope)?))),
    string("filemd5", 1..=1, |args| Ok(in_hex::<Md5>(&existing_file(args.get(0), args.scope)?))),
    string("filesha1", 1..=1, |args| Ok(in_hex::<Sha1>(&existing_file(args.get(0), args.scope)?))),
    string("filesha256", 1..=1, |args| Ok(in_hex::<Sha256>(&existing_file(args.get(0), args.scope)?))),
    string("filesha512", 1..=1, |args| Ok(in_hex::<Sha512>(&existing_file(args.get(0), args.scope)?))),
    string("md5", 1..=1, |args| Ok(in_hex::<Md5>(args.text(0)?.as_bytes()))),
    string("rsadecrypt", 2..=2, rsa_decrypt),
    string("sha1", 1..=1, |args| Ok(in_hex::<Sha1>(args.text(0)?.as_bytes()))),
    string("sha256", 1..=1, |args| Ok(in_hex::<Sha256>(args.text(0)?.as_bytes()))),
    string("sha512", 1..=1, |args| Ok(in_hex::<Sha512>(args.text(0)?.as_bytes()))),
    string("uuid", 0..=0, |args| args.on_apply(|| Ok(random::uuid().at("cannot make an id")?.to_string().into()))),
    string("uuidv5", 2..=2, named_uuid),
];

const DEFAULT_BCRYPT_COST: u32 = 10;
/// Each step doubles the time, and this one already takes several seconds.
const HIGHEST_BCRYPT_COST: u32 = 16;
const LOWEST_BCRYPT_COST: u32 = 4;

fn in_hex<D: Digest>(bytes: &[u8]) -> Value {
    hex::encode(D::digest(bytes)).into()
}

fn in_base64<D: Digest>(bytes: &[u8]) -> Value {
    BASE64_STANDARD.encode(D::digest(bytes)).into()
}

fn hash_password(args: &Arguments<'_>) -> Result<Value> {
    let cost = match args.values.get(1).map(Value::to_whole).transpose()? {
        Some(cost) if cost > HIGHEST_BCRYPT_COST.into() => fail!("the cost is over the limit of {HIGHEST_BCRYPT_COST}"),
        Some(cost) if cost >= LOWEST_BCRYPT_COST.into() => cost as u32,
        _ => DEFAULT_BCRYPT_COST,
    };
    let salt = random::bytes().at("cannot make a salt")?;
    let hash = bcrypt::non_truncating_hash_with_salt(args.text(0)?.as_bytes(), cost, salt);
    Ok(hash.map_err(|_| error!("the text is too long"))?.format_for_version(bcrypt::Version::TwoA).into())
}

fn named_uuid(args: &Arguments<'_>) -> Result<Value> {
    let namespace = match &*args.text(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => other.parse().map_err(|_| error!("the namespace is dns, url, oid, x500 or a UUID"))?,
    };
    let digest = Sha1::new().chain_update(namespace.as_bytes()).chain_update(args.text(1)?.as_bytes()).finalize();
    let bytes = digest.first_chunk().copied().unwrap_or_default();
    Ok(Builder::from_sha1_bytes(bytes).into_uuid().to_string().into())
}

fn rsa_decrypt(args: &Arguments<'_>) -> Result<Value> {
    let key = private_key(&args.text(1)?).ok_or_else(|| error!("the key is not an RSA private key in PEM"))?;
    let mut room = vec![0; key.min_output_size()];
    let plain = key.decrypt(&from_base64(&args.text(0)?)?, &mut room).map_err(|_| error!("the key does not fit"))?;
    utf8(plain.to_vec())
}

fn private_key(pem: &str) -> Option<Pkcs1PrivateDecryptingKey> {
    let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
        PrivateKeyDer::Pkcs1(key) => {
            PrivateDecryptingKey::from_pkcs8(KeyPair::from_der(key.secret_pkcs1_der()).ok()?.as_der().ok()?.as_ref())
        }
        other => PrivateDecryptingKey::from_pkcs8(other.secret_der()),
    };
    Pkcs1PrivateDecryptingKey::new(key.ok()?).ok()
}
