//! What cannot be read gets a message of its own, and what is not known is never guessed at.

use crate::saved_plans::{Members, check, saved_plan, shown_json};

const TERRAFORM: &str = "terraform-1.15-secrets";
const OPENTOFU: &str = "tofu-1.11-secrets";
const EMPTY_OBJECT: &[u8] = b"\x80";

/// A protobuf field that holds bytes.
fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    prost::encoding::bytes::encode(number, &content.to_vec(), &mut encoded);
    encoded
}

/// A change of `acme_thing.a`, with values in msgpack.
pub fn entry(action: u8, values: &[&[u8]]) -> Vec<u8> {
    let mut change = vec![0x08, action];
    change.extend(values.iter().flat_map(|value| field(2, &field(1, value))));
    field(3, &[field(13, b"acme_thing.a"), field(9, &change)].concat())
}

#[track_caller]
fn refused(file: impl AsRef<[u8]>, why: &str) {
    assert_eq!(check(file).exits(1).says(why).json()["verdict"], "error");
}

fn not_known() -> Vec<(Vec<u8>, &'static str)> {
    let terraform = |fields: &[u8]| Members::of(TERRAFORM).appending(fields).zip();
    let opentofu = |fields: &[u8]| Members::of(OPENTOFU).appending(fields).zip();
    let replacing = |name, old, new| Members::of(TERRAFORM).replacing(name, old, new).zip();
    vec![
        (terraform(b"\x08\x04"), "format version 4"),
        (terraform(&field(14, b"2.0.0")), "not 1.x"),
        (terraform(&field(14, b"1.2.9")), "older than Terraform 1.3"),
        (terraform(b"\x88\x01\x03"), "planning mode with the number 3"),
        (terraform(&field(19, b"\x18\x04")), "check status with the number 4"),
        (terraform(&entry(4, &[])), "action with the number 4"),
        (terraform(&entry(10, &[EMPTY_OBJECT, EMPTY_OBJECT])), "action with the number 10"),
        (opentofu(&entry(9, &[EMPTY_OBJECT, EMPTY_OBJECT])), "action with the number 9"),
        (opentofu(&entry(11, &[])), "action with the number 11"),
        (replacing("tfstate", "\"version\": 4", "\"version\": 5"), "state version 5"),
        (replacing(".terraform.lock.hcl", "terraform init", "other init"), "another engine"),
        (replacing("tfconfig/m-/main.tf", "variable \"given\"", "CANARY ?"), "sources inside this saved plan"),
    ]
}

#[test]
fn what_is_not_known_is_refused_without_an_engine() {
    for (file, why) in not_known() {
        check(file).exits(1).says(why).says("terraform show -json");
    }
}

#[cfg(unix)]
#[test]
fn what_is_not_known_is_left_to_an_engine() {
    let json = shown_json("terraform-1.15-aws-database");
    for (file, _) in not_known() {
        crate::saved_plans::check_with_engine(&file, &json, &[]).exits(3).says("aws_db_instance");
    }
}

#[test]
fn each_engine_has_its_own_number_for_a_replacement_that_forgets() {
    for (recording, action) in [(TERRAFORM, 9), (OPENTOFU, 10)] {
        let run = check(Members::of(recording).appending(&entry(action, &[EMPTY_OBJECT, EMPTY_OBJECT])).zip());
        assert!(run.findings().iter().any(|finding| finding.ends_with("forget acme_thing.a")), "{}", run.all());
    }
}

#[test]
fn a_field_that_is_not_known_is_skipped() {
    let with_more = Members::of(TERRAFORM).appending(&field(900, b"later")).zip();
    assert_eq!(check(with_more).stdout, check(saved_plan(TERRAFORM)).stdout);
}

#[test]
fn a_file_that_only_an_engine_can_open_is_named() {
    refused(saved_plan("tofu-1.11-encrypted"), "encrypted by OpenTofu");
    refused(r#"{"remote_plan_format":1,"run_id":"run-abc","hostname":"tfe.example.invalid"}"#, "bookmark");
}

#[test]
fn a_plan_that_is_cut_off_or_joined_is_named() {
    let whole = saved_plan(TERRAFORM);
    for length in [4, 100, whole.len() / 2, whole.len() - 30, whole.len() - 1] {
        refused(&whole[..length], "cut off");
    }
    refused([whole.clone(), saved_plan(OPENTOFU)].concat(), "joined");
    refused([whole.clone(), whole.clone()].concat(), "joined");
    refused([&whole[..200], &whole].concat(), "joined");
}

#[test]
fn damage_inside_the_zip_is_named() {
    let mut flipped = Members::of(TERRAFORM).zip();
    let position = memchr::memmem::find(&flipped, b"CANARY").unwrap();
    flipped[position + 7] ^= 1;
    refused(flipped, "cannot be unpacked");

    for (name, why) in
        [("tfplan", "no member `tfplan`"), ("tfstate", "`tfstate`"), ("tfconfig/modules.json", "modules")]
    {
        let mut members = Members::of(TERRAFORM);
        members.content(name).clear();
        refused(members.zip(), "damaged");
        members.0.retain(|(own, _)| own != name);
        refused(members.zip(), why);
    }
    for (fields, why) in [
        (b"\x1a\x7fCANARY".to_vec(), "not valid protobuf"),
        (field(3, &field(13, b"acme_thing.a")), "has no change"),
        (entry(3, &[EMPTY_OBJECT]), "wrong number of values"),
        (entry(1, &[b"\x81\xa1a\xbfCANARY"]), "not valid msgpack"),
        (entry(1, &[b"\xdd\xff\xff\xff\xff"]), "not valid msgpack"),
    ] {
        refused(Members::of(TERRAFORM).appending(&fields).zip(), why);
    }
}

/// The zip with another unpacked size in the directory's first record.
fn declaring(size: u32) -> Vec<u8> {
    let mut zip = Members::of(TERRAFORM).zip();
    let record = memchr::memmem::find(&zip, b"PK\x01\x02").unwrap();
    zip[record + 24..record + 28].copy_from_slice(&size.to_le_bytes());
    zip
}

#[test]
fn a_plan_past_a_limit_is_refused() {
    refused(declaring(1 << 31), "unpacks to more than the limit of 1024 MiB");
    refused(declaring(300 << 20), "a member of over 256 MiB");
    refused(declaring(1), "cannot be unpacked");

    let nested = |depth| [b"\x81\xa1a".repeat(depth), vec![1]].concat();
    let creating = |value: Vec<u8>| Members::of(TERRAFORM).appending(&entry(1, &[&value])).zip();
    check(creating(nested(120))).says("acme_thing.a");
    refused(creating(nested(130)), "128 levels");
    refused(creating(nested(100_000)), "128 levels");
}

#[test]
fn no_altered_byte_makes_it_panic() {
    const FILES: usize = 120;
    let folder = crate::support::Folder::new();
    for number in 0..FILES {
        let mut members = Members::of("terraform-1.15-dynamic-types");
        let content = members.content(if number % 4 == 0 { "tfstate" } else { "tfplan" });
        let position = number * 7919 % content.len();
        content[position] ^= 1 << (number % 8);
        folder.write(&format!("plans/{number}.tfplan"), members.zip());
    }
    let report = folder.run_without_engines("check plans --details --json").exits(1).never_says("panicked").json();
    assert_eq!(report["plans"].as_array().unwrap().len(), FILES);
}
