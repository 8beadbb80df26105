//! AWS Signature Version 4.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::Sha256;

use super::credentials::Keys;
use crate::engine::backend::web::{self, Call};
use crate::engine::disk::sha256;
use crate::lang::error::{At, Result};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// What a signature is good for.
pub struct Scope<'a> {
    pub region: &'a str,
    pub service: &'a str,
    pub time: Timestamp,
}

/// Escapes one segment of a path, or one name or value of a form.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn form<'a>(fields: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    let pairs: Vec<_> = fields.into_iter().map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect();
    pairs.join("&")
}

/// Signs all the headers that `call` has. Its address has an escaped path and no query.
pub fn sign(call: &mut Call<'_>, keys: &Keys, scope: &Scope<'_>) -> Result<()> {
    let time = scope.time.strftime("%Y%m%dT%H%M%SZ").to_string();
    let day = scope.time.strftime("%Y%m%d").to_string();
    let body_digest = sha256(call.body);
    call.header("host", web::host_of(&call.url).to_owned());
    call.header("x-amz-date", &time);
    if scope.service == "s3" {
        call.header("x-amz-content-sha256", &body_digest);
    }
    if let Some(token) = &keys.token {
        call.header("x-amz-security-token", token);
    }
    call.headers.sort();

    let lines: String = call.headers.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect();
    let names = call.headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");
    let request = format!("{}\n{}\n\n{lines}\n{names}\n{body_digest}", call.method, call.url.path());
    let scope_parts = [day.as_str(), scope.region, scope.service, "aws4_request"];
    let scope_text = scope_parts.join("/");
    let statement = format!("{ALGORITHM}\n{time}\n{scope_text}\n{}", sha256(request.as_bytes()));

    let mut key = format!("AWS4{}", keys.secret).into_bytes();
    for part in scope_parts {
        key = keyed_digest(&key, part)?;
    }
    let signature = hex::encode(keyed_digest(&key, &statement)?);
    let credential = format!("{}/{scope_text}", keys.id);
    call.header(
        "authorization",
        format!("{ALGORITHM} Credential={credential}, SignedHeaders={names}, Signature={signature}"),
    );
    Ok(())
}

fn keyed_digest(key: &[u8], text: &str) -> Result<Vec<u8>> {
    let digest = Hmac::<Sha256>::new_from_slice(key).at("cannot sign the request")?;
    Ok(digest.chain_update(text).finalize().into_bytes().to_vec())
}

#[cfg(test)]
mod tests {
    use ureq::http::Method;

    use super::*;

    #[test]
    fn the_signature_is_the_one_that_botocore_computes() {
        let url = format!("https://states.s3.eu-west-1.amazonaws.com/{}/{}", escape("env:"), escape("a b+ü"));
        let mut call = Call::new(Method::PUT, url.parse().unwrap(), b"{}");
        call.header("If-None-Match", "*");
        let keys = Keys { id: "id".into(), secret: "secret".into(), token: Some("token".into()), expires: None };
        let scope = Scope { region: "eu-west-1", service: "s3", time: "2026-01-02T03:04:05Z".parse().unwrap() };
        sign(&mut call, &keys, &scope).unwrap();
        assert_eq!(
            call.headers.last().unwrap().1,
            "AWS4-HMAC-SHA256 Credential=id/20260102/eu-west-1/s3/aws4_request, \
             SignedHeaders=host;if-none-match;x-amz-content-sha256;x-amz-date;x-amz-security-token, \
             Signature=86a8a54431b9db6b49975b786e57e2dcdef4cf48ab12d4d8d81e55f2e452c3f1"
        );
    }
}
