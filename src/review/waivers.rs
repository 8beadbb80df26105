//! Applies a policy's waivers to findings, and writes the waiver that a blocking finding would need.

use jiff::civil::Date;

use super::findings::Draft;
use super::fingerprint::Former;
use super::report::Finding;
use crate::policy::{Level, Waivers};
use crate::value::{Redactor, Text, one_line, toml_string};

/// Settles one finding, and notes in `named` each waiver that names it.
pub fn apply(draft: Draft, former: &Former, plan: &str, waivers: &Waivers, today: Date, named: &mut [bool]) -> Finding {
    let Draft { mut finding, address, subject, .. } = draft;
    finding.code = Some(subject.code(plan, &finding));
    if finding.is_absolute() {
        return finding;
    }
    let is_its_fingerprint = |stored: &str| former.matches(stored, &finding.fingerprint);
    for position in waivers.naming(plan, &finding.rule, address.as_ref(), is_its_fingerprint) {
        let waiver = &waivers.all()[position];
        named[position] = true;
        if !finding.waived && !waiver.has_expired(today) {
            finding.waived = true;
            finding.code = None;
            finding.waiver_reason = Some(Redactor::without_plan(one_line(&waiver.reason)));
        }
    }
    if finding.level == Level::Block && !finding.waived {
        // A key that holds a secret cannot be printed; the fingerprint still singles the instance out.
        let printable = |address: crate::address::Address| match finding.address.as_deref() {
            Some(shown) if *shown == address.to_string() => shown.to_owned(),
            _ => address.block().to_string(),
        };
        finding.suggested_waiver = suggestion(&finding, address.map(printable), plan);
    }
    finding
}

/// The reason is left for a person to write: the policy refuses an empty one.
fn suggestion(finding: &Finding, address: Option<String>, plan: &str) -> Vec<Text> {
    let lines = [
        Some("[[waivers]]".to_owned()),
        Some(format!("rule = {}", toml_string(&finding.rule))),
        address.map(|address| format!("address = {}", toml_string(&address))),
        Some(format!("plans = [{}]", toml_string(&literal_glob(plan)))),
        Some(format!("fingerprint = \"{}\"", finding.fingerprint)),
        Some("reason = \"\" # say why this is safe".to_owned()),
    ];
    lines.into_iter().flatten().map(Redactor::without_plan).collect()
}

/// A glob that matches this name alone; `escape` leaves backslashes as they are.
fn literal_glob(name: &str) -> String {
    globset::escape(name).replace('\\', "[\\]")
}
