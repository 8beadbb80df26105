//! Functions that encode and decode text.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Arguments, Function, function, string, yaml_reader, yaml_writer};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::{check_size, parse_json};
use crate::lang::{Edition, Entries, Type, Value, limits};

pub static FUNCTIONS: &[Function] = &[
    string("base64decode", 1..=1, |args| utf8(from_base64(&args.text(0)?)?)),
    string("base64encode", 1..=1, |args| Ok(BASE64_STANDARD.encode(args.text(0)?.as_bytes()).into())),
    string("base64gunzip", 1..=1, gunzip),
    string("base64gzip", 1..=1, gzip),
    function("csvdecode", 1..=1, |args| from_csv(&args.text(0)?)),
    function("jsondecode", 1..=1, |args| args.edition.parse_json(&args.text(0)?)),
    string("jsonencode", 1..=1, |args| to_json(args.get(0)).map(Value::from)),
    string("textdecodebase64", 2..=2, decode_text),
    string("textencodebase64", 2..=2, encode_text),
    string("urldecode", 1..=1, |args| url_decode(&args.text(0)?)),
    string("urlencode", 1..=1, |args| Ok(url_encode(&args.text(0)?).into())),
    function("yamldecode", 1..=1, |args| yaml_reader::parse(&args.text(0)?)),
    string("yamlencode", 1..=1, |args| Ok(yaml_writer::write(args.get(0)).into())),
];

impl Edition {
    /// Terraform keeps every digit of a number, and the last of a repeated key.
    pub fn parse_json(self, text: &str) -> Result<Value> {
        match self {
            Self::MainJson => parse_json(text),
            Self::Terraform => Value::from_json(serde_json::from_str(text).at("not valid JSON")?),
        }
    }
}

/// With the characters that Terraform escapes for HTML's sake.
pub(super) fn to_json(value: &Value) -> Result<String> {
    let json = serde_json::to_string(value).at("cannot encode")?;
    let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    Ok(['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(json, escape))
}

pub(super) fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| error!("the text is not Base64"))
}

pub(super) fn utf8(bytes: Vec<u8>) -> Result<Value> {
    String::from_utf8(bytes).map(Value::from).map_err(|_| error!("the result is not UTF-8 text"))
}

fn gzip(args: &Arguments<'_>) -> Result<Value> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(args.text(0)?.as_bytes()).at("cannot compress")?;
    Ok(BASE64_STANDARD.encode(encoder.finish().at("cannot compress")?).into())
}

fn gunzip(args: &Arguments<'_>) -> Result<Value> {
    let (compressed, mut bytes) = (from_base64(&args.text(0)?)?, Vec::new());
    MultiGzDecoder::new(compressed.as_slice()).take(limits::VALUE_BYTES + 1).read_to_end(&mut bytes).at("not gzip")?;
    check_size(bytes.len() as u64)?;
    utf8(bytes)
}

fn from_csv(text: &str) -> Result<Value> {
    let malformed = |_| error!("every line needs as many fields as the first");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(malformed)?.clone();
    let to_row = |fields: &csv::StringRecord| -> Entries {
        names.iter().map(str::to_owned).zip(fields.iter().map(Value::from)).collect()
    };
    let heading = to_row(&names);
    if names.is_empty() || heading.len() != names.len() {
        fail!("the first line must name each column once");
    }
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for fields in reader.records() {
        let row = Value::object(to_row(&fields.map_err(malformed)?));
        bytes += row.bytes();
        check_size(bytes)?;
        rows.push(row);
    }
    let row_type: Type = Value::object(heading).type_of();
    Ok(Value::list(row_type, rows))
}

/// The web reads these names as Windows-1252, and Terraform does not.
fn is_latin1(name: &str) -> bool {
    ["iso-8859-1", "iso_8859-1", "latin1", "l1"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| error!("the encoding is not one that is known"))
}

fn encode_text(args: &Arguments<'_>) -> Result<Value> {
    let (text, name) = (args.text(0)?, args.text(1)?);
    let bytes: Option<Vec<u8>> = match encoding(&name)? {
        _ if is_latin1(&name) => text.chars().map(|letter| u8::try_from(letter).ok()).collect(),
        _ if name.eq_ignore_ascii_case("utf-16") => {
            Some(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect())
        }
        chosen if chosen == UTF_16LE => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        chosen if chosen == UTF_16BE => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        chosen => {
            let (bytes, _, is_lossy) = chosen.encode(&text);
            (!is_lossy).then(|| bytes.into_owned())
        }
    };
    Ok(BASE64_STANDARD.encode(bytes.ok_or_else(|| error!("the encoding lacks a character of the text"))?).into())
}

fn decode_text(args: &Arguments<'_>) -> Result<Value> {
    let (bytes, name) = (from_base64(&args.text(0)?)?, args.text(1)?);
    let text = match encoding(&name)? {
        _ if is_latin1(&name) => encoding_rs::mem::decode_latin1(&bytes),
        _ if name.eq_ignore_ascii_case("utf-16") => UTF_16BE.decode(&bytes).0,
        chosen => chosen.decode_without_bom_handling(&bytes).0,
    };
    if text.contains(char::REPLACEMENT_CHARACTER) {
        fail!("the text is not in that encoding");
    }
    Ok(text.as_ref().into())
}

fn url_encode(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+")
}

fn url_decode(text: &str) -> Result<Value> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        fail!("a % is not followed by two hexadecimal digits");
    }
    utf8(percent_decode_str(&text.replace('+', " ")).collect())
}
