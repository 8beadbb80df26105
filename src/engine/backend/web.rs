//! The requests of the remote backends: TLS, proxies and retries. No redirect is followed, as it would carry credentials.

use std::net::IpAddr;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use ureq::http::{Method, Request, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig};

use super::settings::from_environment;
use crate::engine::limits;
use crate::lang::error::{Error, Result, error, fail};

const CONNECT_TIME: Duration = Duration::from_secs(30);
const REQUEST_TIME: Duration = Duration::from_secs(600);

/// Everything is in PEM.
#[derive(Default)]
pub struct Tls {
    pub skip_verification: bool,
    /// Trusted in place of the system's authorities.
    pub authorities: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Retries {
    pub most: u32,
    pub first_wait: Duration,
    pub longest_wait: Duration,
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    retries: Retries,
}

pub struct Call<'a> {
    pub method: Method,
    pub url: Uri,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: &'a [u8],
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
}

impl<'a> Call<'a> {
    pub fn new(method: Method, url: Uri, body: &'a [u8]) -> Self {
        Self { method, url, headers: Vec::new(), body }
    }

    pub fn header(&mut self, name: &str, value: impl Into<String>) {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
    }
}

/// The error does not repeat the address, which may hold a password.
pub fn parse_url(text: &str) -> Result<Uri> {
    let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some();
    text.parse().ok().filter(is_web).ok_or_else(|| error!("an address that starts with http:// or https:// is needed"))
}

/// The host and any port, without a user and a password.
pub fn host_of(url: &Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

pub fn md5_in_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Md5::digest(bytes))
}

impl Client {
    pub fn new(tls: &Tls, retries: Retries) -> Result<Self> {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .max_redirects(0)
            // Requests are far apart, and a server closes an idle connection.
            .max_idle_age(Duration::from_secs(2))
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_global(Some(REQUEST_TIME))
            .user_agent(concat!("plangate/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.config()?);
        Ok(Self { agent: config.build().new_agent(), retries })
    }

    /// Returns the last reply, whatever its status.
    pub fn send(&self, call: &Call<'_>) -> Result<Reply> {
        let mut wait = self.retries.first_wait;
        for _ in 0..self.retries.most {
            match self.exchange(call) {
                Ok(Reply { status: 429 | 500 | 502.., .. }) => {}
                Err(cause) if is_passing(&cause) => {}
                settled => return settled.map_err(|cause| unreachable(call, &cause)),
            }
            std::thread::sleep(wait.min(self.retries.longest_wait));
            wait = wait.saturating_mul(2);
        }
        self.exchange(call).map_err(|cause| unreachable(call, &cause))
    }

    fn exchange(&self, call: &Call<'_>) -> std::result::Result<Reply, ureq::Error> {
        let mut request = Request::builder().method(&call.method).uri(&call.url);
        for (name, value) in &call.headers {
            request = request.header(name, value);
        }
        let response = match call.body {
            [] => self.run(request.body(())?),
            body => self.run(request.body(body)?),
        };
        let (head, mut body) = response?.into_parts();
        Ok(Reply { status: head.status.as_u16(), body: body.with_config().limit(limits::STATE_BYTES).read_to_vec()? })
    }

    fn run(
        &self,
        request: Request<impl ureq::AsSendBody>,
    ) -> std::result::Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let proxy = proxy_for(request.uri());
        self.agent.run(self.agent.configure_request(request).proxy(proxy).build())
    }
}

/// As for the engines, a proxy serves only its own scheme, and never this machine.
fn proxy_for(url: &Uri) -> Option<ureq::Proxy> {
    let host = url.host()?.trim_matches(['[', ']']);
    let is_this_machine = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let variables = match url.scheme_str() {
        Some("https") => ["HTTPS_PROXY", "https_proxy"],
        _ => ["HTTP_PROXY", "http_proxy"],
    };
    let is_exempt = ureq::Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(url));
    ureq::Proxy::new(&from_environment(&variables)?).ok().filter(|_| !is_this_machine && !is_exempt)
}

/// rustls reports a bad certificate as an I/O error, which leaves only its words to go by.
fn is_passing(cause: &ureq::Error) -> bool {
    let is_transport = matches!(cause, ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed);
    is_transport && !cause.to_string().contains("certificate")
}

fn unreachable(call: &Call<'_>, cause: &ureq::Error) -> Error {
    match cause {
        // These would quote the address or a header.
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => error!("an address or a header is not valid in HTTP"),
        _ => error!("cannot reach {}: {cause}", host_of(&call.url)),
    }
}

impl Tls {
    fn config(&self) -> Result<TlsConfig> {
        let roots = match &self.authorities {
            Some(pem) => RootCerts::new_with_certs(&certificates(pem)?),
            None => RootCerts::PlatformVerifier,
        };
        let client = match (&self.client_certificate, &self.client_key) {
            (Some(chain), Some(key)) => {
                let key = PrivateKey::from_pem(key.as_bytes()).map_err(|_| error!("the client's key is not in PEM"))?;
                Some(ClientCert::new_with_certs(&certificates(chain)?, key))
            }
            (None, None) => None,
            _ => fail!("a client's certificate and its key are needed together"),
        };
        let config = TlsConfig::builder().root_certs(roots).client_cert(client);
        Ok(config.disable_verification(self.skip_verification).build())
    }
}

fn certificates(pem: &str) -> Result<Vec<Certificate<'static>>> {
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let found: Vec<_> = ureq::tls::parse_pem(pem.as_bytes()).filter_map(certificate).collect();
    if found.is_empty() { Err(error!("a certificate is not in PEM")) } else { Ok(found) }
}
