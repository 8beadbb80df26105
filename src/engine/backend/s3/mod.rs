//! The `s3` backend. The state is an object; its lock is a second object, an item in DynamoDB, or both.

mod bucket;
mod credentials;
mod profiles;
mod service;
mod signature;
mod sts;
mod table;

use std::path::Path;
use std::time::Duration;

use bucket::{Bucket, Upload};
use credentials::{Credentials, Keys};
use md5::{Digest, Md5};
use service::Addressing;
use table::Table;

use super::settings::from_environment;
use super::web::{Client, Retries, Tls};
use super::{Attempt, Backend, DEFAULT_WORKSPACE, LockRecord, Settings};
use crate::lang::error::{At, Result, fail};
use crate::os::files;

/// These turn off checks and look-ups that are never made here, or tune them.
const WITHOUT_EFFECT: [&str; 8] = [
    "ec2_metadata_service_endpoint",
    "ec2_metadata_service_endpoint_mode",
    "iam_endpoint",
    "retry_mode",
    "skip_credentials_validation",
    "skip_metadata_api_check",
    "skip_region_validation",
    "skip_requesting_account_id",
];
/// A state and its digest are written one after the other, so a reader without the lock may come between them.
const DIGEST_RETRIES: usize = 2;
const DIGEST_WAIT: Duration = Duration::from_secs(1);

pub struct S3 {
    credentials: Credentials,
    bucket: Bucket,
    key: String,
    state_tags: String,
    lock_tags: String,
    uses_lock_file: bool,
    table: Option<Table>,
}

#[derive(Default)]
struct Endpoints {
    s3: Option<String>,
    dynamodb: Option<String>,
    sts: Option<String>,
}

impl Endpoints {
    fn read(settings: &mut Settings) -> Result<Self> {
        let nested = settings.nested("endpoints", |it| {
            it.pass_over(&["iam", "sso"]);
            Ok(Self { s3: it.text("s3")?, dynamodb: it.text("dynamodb")?, sts: it.text("sts")? })
        });
        let nested = nested?.unwrap_or_default();
        Ok(Self {
            s3: nested.s3.or(settings.text("endpoint")?),
            dynamodb: nested.dynamodb.or(settings.text("dynamodb_endpoint")?),
            sts: nested.sts.or(settings.text("sts_endpoint")?),
        })
    }
}

fn client(settings: &mut Settings, dir: &Path) -> Result<Client> {
    let read_bundle = |name: String| files::read_text(&profiles::resolve(dir, &name), 16 * files::MIB).at(name);
    let tls = Tls {
        skip_verification: settings.flag("insecure")?,
        authorities: settings.text_or("custom_ca_bundle", &["AWS_CA_BUNDLE"])?.map(read_bundle).transpose()?,
        ..Tls::default()
    };
    let most = settings.count("max_retries", &[])?.unwrap_or(5);
    Client::new(&tls, Retries { most, first_wait: Duration::from_millis(200), longest_wait: Duration::from_secs(20) })
}

fn key_of(settings: &mut Settings, workspace: &str) -> Result<String> {
    let key = settings.required("key", &[])?;
    let prefix = settings.exact_text("workspace_key_prefix")?.unwrap_or_else(|| "env:".to_owned());
    if workspace == DEFAULT_WORKSPACE {
        return Ok(key);
    }
    // The engines join these as a path.
    let mut steps = Vec::new();
    for step in [prefix.as_str(), workspace, &key].into_iter().flat_map(|part| part.split('/')) {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => drop(steps.pop()),
            step => steps.push(step),
        }
    }
    Ok(steps.join("/"))
}

fn digest_of(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}

impl S3 {
    pub fn new(settings: &mut Settings, dir: &Path, workspace: &str) -> Result<Self> {
        settings.pass_over(&WITHOUT_EFFECT);
        let endpoints = Endpoints::read(settings)?;
        let wants_fips = from_environment(&["AWS_USE_FIPS_ENDPOINT"]).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let mut addressing = Addressing {
            region: settings.required("region", &["AWS_REGION", "AWS_DEFAULT_REGION"])?,
            uses_fips: settings.flag("use_fips_endpoint")? || wants_fips,
            client: client(settings, dir)?,
        };
        let bucket = Bucket::new(settings, addressing.service("s3", endpoints.s3)?)?;
        let key = key_of(settings, workspace)?;
        let service = addressing.service("dynamodb", endpoints.dynamodb)?;
        let lock_id = format!("{}/{key}", bucket.name);
        let table = settings.text("dynamodb_table")?.map(|name| Table { name, service, lock_id });
        addressing.region = settings.text("sts_region")?.unwrap_or(addressing.region);
        Ok(Self {
            credentials: Credentials::new(settings, dir, addressing.service("sts", endpoints.sts)?)?,
            bucket,
            key,
            state_tags: signature::form(&settings.map("state_tags")?),
            lock_tags: signature::form(&settings.map("lock_tags")?),
            uses_lock_file: settings.flag("use_lockfile")?,
            table,
        })
    }

    fn lock_key(&self) -> String {
        format!("{}.tflock", self.key)
    }

    fn take_lock_file(&self, keys: &Keys, record: &LockRecord) -> Result<Attempt> {
        let (key, json) = (self.lock_key(), record.json()?);
        let upload = Upload { key: &key, bytes: json.as_bytes(), tags: &self.lock_tags, must_be_new: true };
        if !self.uses_lock_file || self.bucket.put(keys, &upload)? {
            return Ok(Attempt::Taken);
        }
        Ok(Attempt::refused(self.bucket.get(keys, &key)?.as_deref(), record))
    }

    fn take_lock_item(&self, keys: &Keys, record: &LockRecord) -> Result<Attempt> {
        let Some(table) = &self.table else { return Ok(Attempt::Taken) };
        if table.put_lock(keys, &record.json()?)? {
            return Ok(Attempt::Taken);
        }
        Ok(Attempt::refused(table.lock_record(keys)?.as_deref().map(str::as_bytes), record))
    }

    /// `false` if there was none.
    fn release_lock_file(&self, keys: &Keys, id: &str) -> Result<bool> {
        let stored = if self.uses_lock_file { self.bucket.get(keys, &self.lock_key())? } else { None };
        let Some(stored) = stored else { return Ok(false) };
        LockRecord::check_id(&stored, id)?;
        self.bucket.delete(keys, &self.lock_key()).map(|()| true)
    }

    /// `false` if there was none.
    fn release_lock_item(&self, keys: &Keys, id: &str) -> Result<bool> {
        let Some(table) = &self.table else { return Ok(false) };
        let Some(stored) = table.lock_record(keys)? else { return Ok(false) };
        LockRecord::check_id(stored.as_bytes(), id)?;
        table.delete_lock(keys, &stored).map(|()| true)
    }

    /// Tries both locks, whatever becomes of the first. `false` if there was neither.
    fn release(&mut self, id: &str) -> Result<bool> {
        let keys = self.credentials.keys()?;
        let item = self.release_lock_item(&keys, id);
        let file = self.release_lock_file(&keys, id);
        Ok([item?, file?].contains(&true))
    }
}

impl Backend for S3 {
    fn place(&self) -> String {
        format!("s3://{}/{}", self.bucket.name, self.key)
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let keys = self.credentials.keys()?;
        let mut retries = 0;
        loop {
            let state = self.bucket.get(&keys, &self.key)?.filter(|bytes| !bytes.is_empty());
            let Some(table) = &self.table else { return Ok(state) };
            let found = state.as_deref().map(digest_of).unwrap_or_default();
            if table.digest(&keys)?.is_none_or(|expected| expected == found) {
                return Ok(state);
            }
            if retries == DIGEST_RETRIES {
                fail!(
                    "it does not have the digest that the table {} records. If it is the right state, set `Digest` of \
                     the item {} to \"{found}\"",
                    table.name,
                    table.digest_id()
                );
            }
            retries += 1;
            std::thread::sleep(DIGEST_WAIT);
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let keys = self.credentials.keys()?;
        self.bucket.put(&keys, &Upload { key: &self.key, bytes, tags: &self.state_tags, must_be_new: false })?;
        self.table.as_ref().map_or(Ok(()), |table| table.put_digest(&keys, &digest_of(bytes)))
    }

    fn try_lock(&mut self, record: &LockRecord) -> Result<Attempt> {
        let keys = self.credentials.keys()?;
        if let held @ Attempt::Held(_) = self.take_lock_file(&keys, record)? {
            return Ok(held);
        }
        let attempt = self.take_lock_item(&keys, record);
        if !matches!(attempt, Ok(Attempt::Taken)) {
            self.release_lock_file(&keys, &record.id)?;
        }
        attempt
    }

    fn unlock(&mut self, record: &LockRecord) -> Result<()> {
        self.release(&record.id).map(drop)
    }

    fn force_unlock(&mut self, id: &str) -> Result<()> {
        if self.release(id)? { Ok(()) } else { fail!("the state is not locked") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::value::parse_json;

    #[test]
    fn a_workspace_has_the_key_that_the_engines_give_it() {
        for (settings, workspace, key) in [
            (r#"{"key": "a//b"}"#, "default", "a//b"),
            (r#"{"key": "./a//b"}"#, "dev", "env:/dev/a/b"),
            (r#"{"key": "a", "workspace_key_prefix": ""}"#, "dev", "dev/a"),
            (r#"{"key": "../a", "workspace_key_prefix": "x/y"}"#, "dev", "x/y/a"),
        ] {
            let mut settings = Settings::new(&parse_json(settings).unwrap()).unwrap();
            assert_eq!(key_of(&mut settings, workspace).unwrap(), key);
        }
    }
}
