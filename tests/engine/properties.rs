//! What holds for any history of configurations.

use std::time::SystemTime;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::engine::project::{Project, data, dir, file, with};

/// `x` is a file in some configurations and holds files in others.
const PATHS: [&str; 6] = ["f", "d/f", "d/e/f", "d/e/g", "loose/deep/f", "x"];

/// A kind, a path, an earlier block to refer to, a version, and `create_before_destroy`.
type Block = (u8, usize, usize, u8, bool);

fn configuration(blocks: &[Block], nested_x: bool) -> Value {
    let (mut resources, mut taken): (Vec<Value>, _) = (Vec::new(), Vec::new());
    for (position, &(kind, path, source, version, create_first)) in blocks.iter().enumerate() {
        let name = format!("r{position}");
        let text = match resources.get(source) {
            Some(source) => {
                format!("{version}${{{}.{}.id}}", source["type"].as_str().unwrap(), source["name"].as_str().unwrap())
            }
            None => version.to_string(),
        };
        let path = match (kind, PATHS[path]) {
            (0, _) => ["d", "d/e"][path % 2],
            (_, "x") if nested_x => "x/f",
            (_, path) => path,
        };
        let block = match kind {
            _ if kind == 1 || taken.contains(&path) => data(&name, json!({"triggers_replace": text})),
            0 => dir(&name, path),
            2 => file(&name, &format!("d/{position}${{sha256(\"{text}\")}}"), &text),
            _ => file(&name, path, &text),
        };
        taken.push(path);
        // A file cannot become a directory while the old one must outlive the new.
        let create_first = create_first && !nested_x && !blocks.iter().any(|block| PATHS[block.1] == "x");
        resources.push(with(block, json!({"lifecycle": {"create_before_destroy": create_first}})));
    }
    resources.into()
}

fn modification_times(project: &Project) -> Vec<SystemTime> {
    let paths = project.tree().into_iter().chain(["state.json".to_owned()]);
    paths.map(|path| project.path().join(path).metadata().unwrap().modified().unwrap()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_second_apply_writes_nothing_and_destroy_leaves_nothing(
        history in prop::collection::vec(
            (prop::collection::vec((0..5_u8, 0..PATHS.len(), 0..8_usize, 0..2_u8, any::<bool>()), 1..7), any::<bool>()),
            1..4,
        )
    ) {
        let project = Project::new(json!([]));
        for (blocks, nested_x) in &history {
            project.configure(configuration(blocks, *nested_x)).apply().exits(0);
            let before = modification_times(&project);
            prop_assert_eq!(project.apply().exits(0).says("No changes.").stderr, "");
            prop_assert_eq!(modification_times(&project), before);
        }
        project.run(&["destroy", "-auto-approve"]).exits(0);
        prop_assert_eq!((project.tree(), project.addresses()), (vec![], vec![]));
    }
}
