//! What a folder of `.tf` files may not say. Each is refused with its place, before any provider is needed.

use crate::support::{Folder, Run};

const RESOURCE: &str = "resource \"terraform_data\" \"a\" {\n";

/// Each text follows the first line of a resource, which is closed after it.
const IN_A_RESOURCE: &[(&str, &str)] = &[
    ("count = 1\nfor_each = {}", "main.tf:1: use `count` or `for_each`, not both"),
    ("input = 1\ninput {}", "main.tf:3: `input` is written both as an argument and as a block"),
    ("input = lenght([])", "main.tf:2: input: there is no function lenght(); did you mean `length`?"),
    ("input = terraform.env", "there is no terraform.env"),
    ("input = provider::time::now()", "needs an entry for `time` in this module's `required_providers`"),
    ("input = provider::time::other::now()", "does not support provider::time::other::now()"),
    ("provider = terraform.west", "main.tf:1: there is no provider terraform.west"),
    ("provider = terraform.west[\"a\"]", "does not support the instances of a provider's `for_each`"),
    ("depends_on = var.all", "main.tf:2: depends_on: a list that is written out is needed"),
    ("depends_on = [terraform_data.b.id]", "name a resource, not an attribute of one"),
    ("_ {\ncount = 1\n}", "main.tf:2: the built-in engine does not support the escaping block `_`"),
    ("rule \"named\" {}", "does not support a label on a nested block such as `rule`"),
    ("dynamic \"rule\" {\nfor_each = []\n}", "main.tf:2: a `dynamic` block needs a `content` block"),
    ("dynamic \"rule\" {\ncontent {}\n}", "main.tf:2: `for_each` is required"),
    ("dynamic \"rule\" {\nfor_each = []\nlabels = []\ncontent {}\n}", "does not support `labels`"),
    ("dynamic \"lifecycle\" {\nfor_each = []\ncontent {}\n}", "a `lifecycle` block cannot be dynamic"),
    ("lifecycle = {}", "main.tf:2: `lifecycle` is a block, not an argument"),
    ("lifecycle {}\nlifecycle {}", "main.tf:3: only one `lifecycle` block"),
    ("lifecycle {\nprevent_destory = true\n}", "did you mean `prevent_destroy`?"),
    ("lifecycle {\nprevent_destroy = var.keep\n}", "main.tf:3: prevent_destroy: var.keep cannot be used here"),
    ("lifecycle {\nenabled = false\n}", "main.tf:3: the built-in engine does not support `enabled`"),
    ("lifecycle {\ndestroy = false\n}", "does not support `destroy` in the `lifecycle` of a resource"),
    ("lifecycle {\nignore_changes = [input[var.key]]\n}", "name an argument or a part of one"),
    ("lifecycle {\nreplace_triggered_by = [var.a]\n}", "name a managed resource"),
    ("lifecycle {\nreplace_triggered_by = [terraform_data.b[var.a]]\n}", "only from `count` and `each`"),
    ("lifecycle {\nprecondition {\ncondition = true\n}\n}", "main.tf:3: `error_message` is required"),
    ("provisioner \"remote-exec\" {}", "main.tf:2: the built-in engine does not support the `remote-exec` provisioner"),
    ("provisioner \"file\" {}", "does not support the `file` provisioner"),
    ("connection {}", "does not support `connection` blocks"),
    ("provisioner \"local-exec\" {}", "main.tf:2: `command` is required"),
    ("provisioner \"local-exec\" {\ncommand = \"\"\nwhen = update\n}", "main.tf:4: when: write create or destroy"),
    ("provisioner \"local-exec\" {\ncommand = var.a\nwhen = destroy\n}", "it cannot use var.a"),
];

const AT_THE_TOP: &[(&str, &str)] = &[
    ("resouce \"a\" \"b\" {}", "main.tf:1: there is no block type `resouce`; did you mean `resource`?"),
    ("resource \"a\" {}", "main.tf:1: a `resource` block takes 2 label(s), not 1"),
    ("resource \"a\" \"1b\" {}", "main.tf:1: a name starts with a letter"),
    ("region = 1", "main.tf:1: `region` stands outside any block"),
    ("locals {\na = 1\n}\nlocals {\na = 2\n}", "main.tf:5: local.a is declared already, at main.tf:2"),
    ("provider \"a\" {}\nprovider \"a\" {}", "main.tf:2: provider.a is declared already"),
    ("provider \"a\" {\nalias = \"b\"\nfor_each = {}\n}", "does not support `for_each` in a `provider` block"),
    ("variable \"count\" {}", "a variable cannot be named `count`"),
    ("variable \"a\" {\ntype = number\ndefault = \"x\"\n}", "main.tf:3: default: a number is needed"),
    ("variable \"a\" {\nnullable = false\ndefault = null\n}", "it cannot be null while `nullable` is false"),
    ("output \"a\" {}", "main.tf:1: `value` is required"),
    ("output \"a\" {\nvalue = 1\nsecret = true\n}", "main.tf:3: `secret` is not expected here"),
    ("data \"a\" \"b\" {\nlifecycle {\nprevent_destroy = true\n}\n}", "`prevent_destroy` is not expected here"),
    (
        "terraform {\nrequired_version = \"< 1.3\"\n}\nfuture {}",
        "it is \"< 1.3\", and the built-in engine follows terraform 1.15",
    ),
    ("terraform {\nencryption {}\n}", "main.tf:2: the built-in engine does not support `encryption`"),
    ("terraform {\nstate_store \"a\" {}\n}", "does not support `state_store`"),
    ("terraform {\nexperiments = [a]\n}", "does not support `experiments`"),
    (
        "terraform {\nrequired_providers {}\n}\nterraform {\nrequired_providers {}\n}",
        "main.tf:5: a module has only one",
    ),
    ("terraform {\nrequired_providers {\na = { source = \"a/b/c/d\" }\n}\n}", "is written HOST/NAMESPACE/TYPE"),
    ("terraform {\nrequired_providers {\na = { version = \"^1\" }\n}\n}", "a version constraint is written as in"),
    ("check \"a\" {}", "a `check` block needs an `assert` block"),
    (
        "check \"a\" {\ndata \"b\" \"c\" {}\n}\nlocals {\nd = data.b.c\n}",
        "data.b.c can be used only inside its `check`",
    ),
    ("moved {\nfrom = a.b\nto = module.c\n}", "both managed resources or both modules"),
    ("removed {\nfrom = a.b[0]\n}", "main.tf:2: from: name a whole resource or module"),
    ("removed {\nfrom = a.b\nprovisioner \"local-exec\" {\ncommand = \"\"\n}\n}", "needs `when = destroy`"),
    ("import {\nto = a.b\n}", "takes either `id` or `identity`"),
    ("import {\nto = data.a.b\nid = 1\n}", "name an instance of a managed resource"),
    ("import {\nto = a.b\nid = 1\nprovider = c\n}", "main.tf:4: provider: it must be that of a `resource` block"),
    ("module \"a\" {\nsource = var.b\n}", "main.tf:2: the built-in engine does not support variables in a module's"),
    ("module \"a\" {\nsource = \"acme/net/aws\"\n}", "main.tf:1: module.a is not installed; run `terraform init`"),
    ("module \"a\" {\nsource = \"./missing\"\n}", "module.a has no configuration files in missing"),
    ("module \"a\" {\nsource = \"./\"\n}", "module.a calls a module that it is itself part of"),
    ("module \"a\" {\nsource = \"./b\"\nversion = \"1\"\n}", "module.a is local, so it takes no `version`"),
];

/// The arguments of a call, the module, and the error.
const IN_A_CALL: &[(&str, &str, &str)] = &[
    ("lifecycle {\nenabled = false\n}", "", "does not support `lifecycle` in a `module` block"),
    ("", "import {\nto = a.b\nid = 1\n}", "part/main.tf:1: `import` is allowed only in the root module"),
    ("count = 1", "provider \"b\" {\nc = 1\n}", "it configures b itself, so no call that leads to it can have"),
    ("providers = { b = b }", "provider \"b\" {\nc = 1\n}", "it configures b itself, so `providers` cannot pass it"),
    ("providers = { b = b.c }", "", "main.tf:1: there is no provider b.c"),
    ("providers = { b = c }", "resource \"b\" \"d\" {}", "its b is registry.terraform.io/hashicorp/b, and c is"),
    ("", "terraform {\nrequired_providers {\nb = { configuration_aliases = [b.c] }\n}\n}", "`providers` must pass b.c"),
];

/// A second file beside one that declares `terraform_data.a`.
const IN_ANOTHER_FILE: &[(&str, &str, &str)] = &[
    ("override.tf", "output \"a\" {}", "override.tf:1: no other file declares output.a to override"),
    ("override.tf", "resource \"terraform_data\" \"a\" {\ndepends_on = []\n}", "cannot be set in an override file"),
    ("a_override.tf", "moved {}", "a `moved` block cannot be in an override file"),
    ("b.tf.json", r#"{"resources": []}"#, "b.tf.json:1: there is no block type `resources`"),
    ("b.tf.json", r#"{"resource": {"terraform_data": {"a": {}}}}"#, "terraform_data.a is declared already"),
    ("b.tf.json", r#"{"resource": {"b": {"c": {"d": {"e": {}, "e": {}}}}}}"#, "`d` or a key in it is written twice"),
    ("b.tf.json", r#"{"resource": {"b": {"c": {"provisioner": {"file": {}}}}}}"#, "the `file` provisioner"),
    ("b.tofu", "terraform {\nrequired_version = \">= 1.12\"\n}", "the built-in engine follows tofu 1.11"),
];

#[track_caller]
fn is_refused(files: &[(&str, &str)], error: &str) {
    let folder = Folder::new();
    for (name, text) in files {
        folder.write(name, text);
    }
    folder.run(&["validate"]).exits(1).says(error);
}

#[test]
fn mistakes_in_a_resource_are_named() {
    for (text, error) in IN_A_RESOURCE {
        is_refused(&[("main.tf", &format!("{RESOURCE}{text}\n}}"))], error);
    }
}

#[test]
fn mistakes_in_other_blocks_are_named() {
    for (text, error) in AT_THE_TOP {
        is_refused(&[("main.tf", text)], error);
    }
}

#[test]
fn a_call_must_fit_its_module() {
    for (arguments, module, error) in IN_A_CALL {
        let call = format!("module \"a\" {{\nsource = \"./part\"\n{arguments}\n}}");
        is_refused(&[("main.tf", &call), ("part/main.tf", module)], error);
    }
}

#[test]
fn overrides_and_other_syntaxes_are_as_strict() {
    for (name, text, error) in IN_ANOTHER_FILE {
        is_refused(&[("main.tf", &format!("{RESOURCE}}}")), (name, text)], error);
    }
}

#[test]
fn an_installed_module_must_be_the_one_that_is_called() {
    let manifest = r#"{"Modules": [{"Key": "a", "Source": "registry.opentofu.org/acme/net/aws", "Version": "1.4.0",
        "Dir": ".terraform/modules/a"}]}"#;
    let folder = Folder::new();
    folder.write(".terraform/modules/modules.json", manifest).write(".terraform/modules/a/main.tf", "");
    let validate = |source: &str, version: &str| {
        folder.write("main.tf", format!("module \"a\" {{\nsource = \"{source}\"\nversion = \"{version}\"\n}}"));
        folder.run(&["validate"])
    };
    validate("acme/net/aws", "~> 1.2").exits(0);
    validate("acme/net/aws", "~> 2.0").exits(1).says("another source or version").says("run `tofu init`");
    validate("acme/web/aws", "~> 1.2").exits(1).says("another source or version");
}

#[test]
#[cfg(feature = "plugins")]
fn a_locked_provider_must_have_a_version_that_is_accepted() {
    let lock = "provider \"registry.opentofu.org/hashicorp/null\" {\nversion = \"3.2.0\"\n}";
    let main = "terraform {\nrequired_providers {\nnull = \"~> 3.3\"\n}\n}";
    is_refused(
        &[(".terraform.lock.hcl", lock), ("main.tf", main)],
        "the lock file has 3.2.0; run `tofu init -upgrade`",
    );
}

#[test]
fn flags_in_the_environment_that_would_shape_the_plan_are_refused() {
    let folder = Folder::new();
    folder.write("main.tf", "variable \"a\" {\ndefault = 1\n}");
    let plan = |flags| Run::of(&folder.plangate().env("TF_CLI_ARGS_plan", flags).arg("plan").output().unwrap());
    plan("-no-color -lock-timeout=5m").exits(0);
    plan("-no-color '-var=a=hunter2'").exits(1).says("TF_CLI_ARGS_plan has a -var flag").never_says("hunter2");
}
