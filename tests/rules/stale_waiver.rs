//! `stale-waiver`.

use crate::policy::database_deleted;
use crate::review::waivers::with_waiver;
use crate::support::plan;

#[test]
fn an_expired_or_unused_waiver_is_stale() {
    with_waiver("expires = 2020-01-01").check(&database_deleted(), &[]).exits(3).says("expired on 2020-01-01");
    with_waiver("").check(&plan(&[]), &[]).exits(0).says("`plangate.toml:1` matches nothing.");
    with_waiver("fingerprint = '0123456789abcdef'").check(&database_deleted(), &[]).exits(3).says("its fingerprint");
    with_waiver("plans = ['elsewhere']").check(&plan(&[]), &[]).never_says("stale-waiver");
}
