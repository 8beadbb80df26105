//! One of AWS's services: its address, and what its answers say.

use jiff::Timestamp;
use ureq::http::Uri;

use super::credentials::Keys;
use super::signature::{Scope, sign};
use crate::engine::backend::settings::from_environment;
use crate::engine::backend::web::{self, Call, Client, Reply};
use crate::lang::error::{At, Error, Result, error, fail};

pub struct Service {
    /// `s3`, `dynamodb` or `sts`.
    name: &'static str,
    region: String,
    pub url: Uri,
    client: Client,
}

/// What the addresses of all services are made from.
pub struct Addressing {
    pub region: String,
    pub uses_fips: bool,
    pub client: Client,
}

impl Addressing {
    /// `endpoint` is the address that the settings give.
    pub fn service(&self, name: &'static str, endpoint: Option<String>) -> Result<Service> {
        let Self { region, uses_fips, client } = self;
        if !region.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
            fail!("`region` is not the name of a region");
        }
        let upper = name.to_ascii_uppercase();
        let variables = [&format!("AWS_ENDPOINT_URL_{upper}"), &format!("AWS_{upper}_ENDPOINT"), "AWS_ENDPOINT_URL"];
        let address = match endpoint.or_else(|| from_environment(&variables)) {
            Some(given) if given.contains("://") => given,
            Some(host) => format!("https://{host}"),
            None => format!("https://{name}{}.{region}.{}", if *uses_fips { "-fips" } else { "" }, domain_of(region)?),
        };
        let url = web::parse_url(&address).at(format_args!("the endpoint of {name}"))?;
        Ok(Service { name, region: region.clone(), url, client: client.clone() })
    }
}

fn domain_of(region: &str) -> Result<&'static str> {
    Ok(match region.split('-').collect::<Vec<_>>().as_slice() {
        ["cn", ..] => "amazonaws.com.cn",
        ["eusc", ..] => "amazonaws.eu",
        [_, zone, ..] if zone.starts_with("iso") => fail!("the address of {region} is not known; set `endpoints`"),
        _ => "amazonaws.com",
    })
}

impl Service {
    /// Only a web identity is exchanged without `keys`.
    pub fn send(&self, mut call: Call<'_>, keys: Option<&Keys>) -> Result<Reply> {
        if let Some(keys) = keys {
            sign(&mut call, keys, &Scope { region: &self.region, service: self.name, time: Timestamp::now() })?;
        }
        self.client.send(&call)
    }

    /// Names the error's code alone: its message may repeat the request, session token and all.
    pub fn refusal(&self, reply: &Reply, action: &str) -> Error {
        let code = error_code(reply);
        let advice = match code.as_str() {
            "NoSuchBucket" => "; check `bucket`",
            "ResourceNotFoundException" => "; check `dynamodb_table` and `region`",
            "PermanentRedirect" | "AuthorizationHeaderMalformed" => "; the bucket is in another `region`",
            "RequestTimeTooSkewed" => "; set this machine's clock",
            _ if reply.status == 403 || code.contains("AccessDenied") => "; check the credentials and their rights",
            _ => "",
        };
        error!("{} answered {action} with {}{advice}", self.name, format!("{} {code}", reply.status).trim_end())
    }
}

/// Empty where the reply has none.
pub fn error_code(reply: &Reply) -> String {
    let json: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let code = json["__type"].as_str().and_then(|kind| kind.rsplit('#').next()).or_else(|| element(reply, "Code"));
    code.unwrap_or_default().chars().take_while(char::is_ascii_alphanumeric).take(80).collect()
}

/// The text of the reply's first XML element of this name. Those that are read here never hold markup or entities.
pub fn element<'r>(reply: &'r Reply, name: &str) -> Option<&'r str> {
    let (_, after) = str::from_utf8(&reply.body).ok()?.split_once(&format!("<{name}>"))?;
    Some(after.split_once('<')?.0.trim())
}
