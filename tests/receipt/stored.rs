//! The receipt as a file: the frozen sample, encodings, and what is no receipt.

use crate::receipt::{Desk, small_plan};

#[test]
fn the_frozen_receipts_still_verify() {
    for (desk, receipt) in [(Desk::with_key(), "signed.json"), (Desk::new(), "unsigned.json")] {
        desk.folder.copy("tests/formats/receipt-1.0", ".");
        for mode in ["", "--replanned"] {
            desk.run(&format!("verify plan.json --receipt {receipt} --name prod {mode}")).exits(0);
        }
        desk.folder.write("plan.json", desk.folder.read("plan.json").replace("90123", "90124"));
        desk.run(&format!("verify plan.json --receipt {receipt} --replanned")).exits(3).has_row("acme_thing.a size");
    }
}

#[test]
fn a_receipt_survives_an_editor() {
    let desk = Desk::with_key();
    desk.review(&small_plan(1), "").exits(0);
    let text = format!("\u{feff}{}", desk.folder.read("receipt.json").replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        desk.folder.write("receipt.json", bytes);
        desk.verify(&small_plan(1), "").exits(0);
    }
}

#[test]
fn what_is_no_receipt_is_an_error() {
    let desk = Desk::new();
    desk.verify(&small_plan(1), "").exits(1).says("cannot read the receipt");
    desk.run("verify fresh.json").exits(1).says("--receipt");
    desk.review(&small_plan(1), "").exits(0);
    desk.run("verify missing.json --receipt receipt.json").exits(1).says("cannot read it");
    let good = desk.folder.read("receipt.json");
    let cases = [
        (String::new(), "not a receipt"),
        (small_plan(1).to_string(), "not a receipt"),
        (good[..good.len() / 2].to_owned(), "damaged"),
        (good.replace("\"block\"", "\"hunter2\""), "damaged"),
        (good.replace("\"1.0\"", "\"2.0\""), "newer plangate"),
    ];
    for (text, reason) in cases {
        desk.folder.write("receipt.json", text);
        desk.verify(&small_plan(1), "").exits(1).says(reason).never_says("hunter2");
    }
}
