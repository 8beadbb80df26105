//! The objects in one bucket.

use std::net::IpAddr;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};
use ureq::http::{Method, Uri};

use super::credentials::Keys;
use super::service::{Service, error_code};
use super::signature::escape;
use crate::engine::backend::Settings;
use crate::engine::backend::web::{self, Call};
use crate::lang::error::{Result, error, fail};

pub struct Bucket {
    pub name: String,
    service: Service,
    is_in_path: bool,
    encryption: Encryption,
    acl: Option<String>,
    sends_checksums: bool,
}

enum Encryption {
    /// Whatever the bucket does by itself.
    NotAsked,
    Managed,
    Kms(String),
    Customer(Vec<u8>),
}

/// An object to write.
pub struct Upload<'a> {
    pub key: &'a str,
    pub bytes: &'a [u8],
    /// As a form; empty for none.
    pub tags: &'a str,
    pub must_be_new: bool,
}

impl Encryption {
    fn read(settings: &mut Settings) -> Result<Self> {
        let is_asked = settings.flag("encrypt")?;
        let customer_key = settings.text_or("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"])?;
        Ok(match (settings.text("kms_key_id")?, customer_key) {
            (Some(_), Some(_)) => fail!("`kms_key_id` and `sse_customer_key` cannot both be set"),
            _ if !is_asked => Self::NotAsked,
            (Some(id), None) => Self::Kms(id),
            (None, Some(key)) => {
                Self::Customer(BASE64_STANDARD.decode(key).map_err(|_| error!("`sse_customer_key` is not in base64"))?)
            }
            (None, None) => Self::Managed,
        })
    }

    fn add_headers(&self, call: &mut Call<'_>) {
        const HEADER: &str = "x-amz-server-side-encryption";
        let is_write = call.method == Method::PUT;
        match self {
            Self::Managed if is_write => call.header(HEADER, "AES256"),
            Self::Kms(id) if is_write => {
                call.header(HEADER, "aws:kms");
                call.header(&format!("{HEADER}-aws-kms-key-id"), id);
            }
            Self::Customer(key) => {
                call.header(&format!("{HEADER}-customer-algorithm"), "AES256");
                call.header(&format!("{HEADER}-customer-key"), BASE64_STANDARD.encode(key));
                call.header(&format!("{HEADER}-customer-key-md5"), web::md5_in_base64(key));
            }
            _ => {}
        }
    }
}

impl Bucket {
    pub fn new(settings: &mut Settings, service: Service) -> Result<Self> {
        let name = settings.required("bucket", &[])?;
        if name.starts_with("arn:") || name.ends_with("--x-s3") {
            fail!("plangate does not support an access point's ARN or a directory bucket as the `bucket`");
        }
        let is_asked = [settings.flag("use_path_style")?, settings.flag("force_path_style")?].contains(&true);
        // A certificate for `*.HOST` does not cover a name with a dot in it.
        let fits_a_host = name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-'));
        let is_address = service.url.host().is_some_and(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok());
        Ok(Self {
            name,
            service,
            is_in_path: is_asked || !fits_a_host || is_address,
            encryption: Encryption::read(settings)?,
            acl: settings.text("acl")?,
            sends_checksums: !settings.flag("skip_s3_checksum")?,
        })
    }

    fn url_of(&self, key: &str) -> Result<Uri> {
        let endpoint = &self.service.url;
        let (scheme, host) = (endpoint.scheme_str().unwrap_or_default(), web::host_of(endpoint));
        let (base, bucket) = (endpoint.path().trim_end_matches('/'), escape(&self.name));
        let path = key.split('/').map(escape).collect::<Vec<_>>().join("/");
        web::parse_url(&match self.is_in_path {
            true => format!("{scheme}://{host}{base}/{bucket}/{path}"),
            false => format!("{scheme}://{bucket}.{host}{base}/{path}"),
        })
    }

    pub fn get(&self, keys: &Keys, key: &str) -> Result<Option<Vec<u8>>> {
        let mut call = Call::new(Method::GET, self.url_of(key)?, &[]);
        self.encryption.add_headers(&mut call);
        let reply = self.service.send(call, Some(keys))?;
        match reply.status {
            200 => Ok(Some(reply.body)),
            // A missing bucket or a wrong endpoint must not pass for an empty state.
            404 if error_code(&reply) == "NoSuchKey" => Ok(None),
            _ => Err(self.service.refusal(&reply, "GetObject")),
        }
    }

    /// `false` if the object had to be new, and is there already.
    pub fn put(&self, keys: &Keys, upload: &Upload<'_>) -> Result<bool> {
        let mut call = Call::new(Method::PUT, self.url_of(upload.key)?, upload.bytes);
        call.header("content-type", "application/json");
        self.encryption.add_headers(&mut call);
        if self.sends_checksums {
            call.header("x-amz-checksum-sha256", BASE64_STANDARD.encode(Sha256::digest(upload.bytes)));
        }
        if let Some(acl) = &self.acl {
            call.header("x-amz-acl", acl);
        }
        if !upload.tags.is_empty() {
            call.header("x-amz-tagging", upload.tags);
        }
        if upload.must_be_new {
            call.header("if-none-match", "*");
        }
        let reply = self.service.send(call, Some(keys))?;
        match reply.status {
            200 => Ok(true),
            409 | 412 if upload.must_be_new => Ok(false),
            _ => Err(self.service.refusal(&reply, "PutObject")),
        }
    }

    pub fn delete(&self, keys: &Keys, key: &str) -> Result<()> {
        let reply = self.service.send(Call::new(Method::DELETE, self.url_of(key)?, &[]), Some(keys))?;
        if matches!(reply.status, 200 | 204) { Ok(()) } else { Err(self.service.refusal(&reply, "DeleteObject")) }
    }
}
