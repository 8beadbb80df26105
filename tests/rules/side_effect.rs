//! `side-effect`.

use serde_json::json;

use crate::rules::findings_with;
use crate::support::samples::NONE;
use crate::support::{create, update};

#[test]
fn provisioners_and_actions_are_notices() {
    let block = json!({"mode": "managed", "type": "a", "name": "b", "provisioners": [{"type": "local-exec"}]});
    let configuration = json!({"configuration": {"root_module": {"resources": [block]}}});
    assert_eq!(findings_with(&[create("a.b[0]", json!({}))], configuration.clone()), ["notice side-effect a.b[0]"]);
    assert_eq!(findings_with(&[update("a.b", json!({"x": 1}), json!({"x": 2}))], configuration), NONE);
    assert_eq!(
        findings_with(&[], json!({"action_invocations": [{"address": "action.a.b"}]})),
        ["notice side-effect -"]
    );
}
