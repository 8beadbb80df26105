//! The `http` backend: one address for the state, and two more for its lock.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use ureq::http::{Method, Uri};

use super::web::{self, Call, Client, Reply, Retries, Tls};
use super::{Attempt, Backend, DEFAULT_WORKSPACE, LockRecord, Settings};
use crate::lang::error::{At, Error, Result, error, fail};

pub struct Http {
    client: Client,
    headers: BTreeMap<String, String>,
    state: Endpoint,
    lock: Option<Endpoint>,
    unlock: Option<Endpoint>,
    /// The server wants it with each write.
    lock_id: Option<String>,
}

struct Endpoint {
    url: Uri,
    /// The one that changes something.
    method: Method,
}

/// Each setting falls back to the variable `TF_HTTP_NAME`.
fn variable_of(name: &str) -> String {
    format!("TF_HTTP_{}", name.to_ascii_uppercase())
}

fn text(settings: &mut Settings, name: &str) -> Result<Option<String>> {
    settings.text_or(name, &[&variable_of(name)])
}

fn count(settings: &mut Settings, name: &str, default: u32) -> Result<u32> {
    Ok(settings.count(name, &[&variable_of(name)])?.unwrap_or(default))
}

impl Endpoint {
    fn read(settings: &mut Settings, address: &str, method: &str, default_method: &str) -> Result<Option<Self>> {
        let written = text(settings, method)?.unwrap_or_else(|| default_method.to_owned());
        let method = written.parse().map_err(|_| error!("`{method}` is not the name of a method"))?;
        let url = text(settings, address)?.map(|url| web::parse_url(&url)).transpose();
        Ok(url.at(format_args!("`{address}`"))?.map(|url| Self { url, method }))
    }
}

impl Http {
    pub fn new(settings: &mut Settings, workspace: &str) -> Result<Self> {
        if workspace != DEFAULT_WORKSPACE {
            fail!("it has no workspaces, and `{workspace}` is selected; select `{DEFAULT_WORKSPACE}`");
        }
        let tls = Tls {
            skip_verification: settings.flag("skip_cert_verification")?,
            authorities: text(settings, "client_ca_certificate_pem")?,
            client_certificate: text(settings, "client_certificate_pem")?,
            client_key: text(settings, "client_private_key_pem")?,
        };
        let retries = Retries {
            most: count(settings, "retry_max", 2)?,
            first_wait: Duration::from_secs(count(settings, "retry_wait_min", 1)?.into()),
            longest_wait: Duration::from_secs(count(settings, "retry_wait_max", 30)?.into()),
        };
        let mut headers = settings.map("headers")?;
        let password = text(settings, "password")?.unwrap_or_default();
        if let Some(user) = text(settings, "username")? {
            let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
            headers.insert("authorization".to_owned(), format!("Basic {credentials}"));
        }
        let state = Endpoint::read(settings, "address", "update_method", "POST")?;
        Ok(Self {
            client: Client::new(&tls, retries)?,
            headers,
            state: state.ok_or_else(|| error!("neither `address` nor TF_HTTP_ADDRESS is set"))?,
            lock: Endpoint::read(settings, "lock_address", "lock_method", "LOCK")?,
            unlock: Endpoint::read(settings, "unlock_address", "unlock_method", "UNLOCK")?,
            lock_id: None,
        })
    }

    fn send(&self, method: &Method, url: &Uri, body: &[u8]) -> Result<Reply> {
        let mut call = Call::new(method.clone(), url.clone(), body);
        for (name, value) in &self.headers {
            call.header(name, value);
        }
        if !body.is_empty() {
            call.header("content-type", "application/json");
            call.header("content-md5", web::md5_in_base64(body));
        }
        self.client.send(&call)
    }

    fn write_url(&self) -> Result<Uri> {
        let url = &self.state.url;
        let Some(id) = &self.lock_id else { return Ok(url.clone()) };
        web::parse_url(&format!("{url}{}ID={id}", if url.query().is_some() { '&' } else { '?' }))
    }
}

/// The server's own words are left out: they may repeat the state or the credentials.
fn refusal(reply: &Reply) -> Error {
    let advice = match reply.status {
        301..=308 => "; redirects are not followed, so give the address that it leads to",
        401 | 403 => "; check `username` and `password`, or TF_HTTP_USERNAME and TF_HTTP_PASSWORD",
        409 | 423 => "; another run holds the lock",
        _ => "",
    };
    error!("the server answered {}{advice}", reply.status)
}

impl Backend for Http {
    /// The query may hold a token.
    fn place(&self) -> String {
        let url = &self.state.url;
        format!("{}://{}{}", url.scheme_str().unwrap_or_default(), web::host_of(url), url.path())
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let reply = self.send(&Method::GET, &self.state.url, &[])?;
        match reply.status {
            200 => Ok(Some(reply.body).filter(|body| !body.is_empty())),
            204 | 404 => Ok(None),
            _ => Err(refusal(&reply)),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let reply = self.send(&self.state.method, &self.write_url()?, bytes)?;
        if matches!(reply.status, 200 | 201 | 204) { Ok(()) } else { Err(refusal(&reply)) }
    }

    fn try_lock(&mut self, record: &LockRecord) -> Result<Attempt> {
        let Some(Endpoint { url, method }) = &self.lock else { return Ok(Attempt::Taken) };
        let reply = self.send(method, url, record.json()?.as_bytes())?;
        let attempt = match reply.status {
            200 => Attempt::Taken,
            409 | 423 => Attempt::refused(Some(&reply.body), record),
            _ => return Err(refusal(&reply)),
        };
        self.lock_id = matches!(attempt, Attempt::Taken).then(|| record.id.clone());
        Ok(attempt)
    }

    fn unlock(&mut self, record: &LockRecord) -> Result<()> {
        let Some(Endpoint { url, method }) = &self.unlock else { return Ok(()) };
        let reply = self.send(method, url, record.json()?.as_bytes())?;
        if reply.status == 200 { Ok(()) } else { Err(refusal(&reply)) }
    }

    fn force_unlock(&mut self, id: &str) -> Result<()> {
        if self.unlock.is_none() {
            fail!("the http backend has no `unlock_address`, so there is no lock to release");
        }
        self.unlock(&LockRecord::new(id.to_owned(), self.place()))
    }
}
