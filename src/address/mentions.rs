//! Finds the addresses in a sentence that someone else wrote.

use std::sync::LazyLock;

use regex::Regex;

use super::segments::MOST_SEGMENTS;
use super::{Address, Mode};

/// A name with its key, if it has one.
const STEP: &str = r#"[\w-]+(?:\[(?:[0-9]+|"(?:\\.|[^"\\])*")\])?"#;

static ONE_STEP: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STEP).ok());
static DOTTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!(r"{STEP}(?:\.{STEP})+")).ok());

/// Whatever has the form of an address, and so also words such as `example.com`. An attribute after it is left out.
pub fn mentions(text: &str) -> impl Iterator<Item = Address> {
    DOTTED.iter().flat_map(|dotted| dotted.find_iter(text)).filter_map(|found| leading_address(found.as_str()))
}

fn leading_address(dotted: &str) -> Option<Address> {
    let steps: Vec<_> = ONE_STEP.as_ref()?.find_iter(dotted).take(MOST_SEGMENTS).collect();
    let in_modules = 2 * steps.chunks_exact(2).take_while(|pair| pair[0].as_str() == "module").count();
    let has_mode = Mode::from_keyword(steps.get(in_modules)?.as_str()).is_some();
    let name = steps.get(in_modules + 1 + usize::from(has_mode))?;
    dotted[..name.end()].parse().ok()
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn an_address_is_found_whole_and_without_what_follows_it() {
        let text = r#"'module.a["x. y"].aws_vpc.b[0].tags', data.aws_ami.c: see module.d and aws_vpc.e-2."#;
        let found: Vec<_> = mentions(text).map(|address| address.to_string()).collect();
        assert_eq!(found, [r#"module.a["x. y"].aws_vpc.b[0]"#, "data.aws_ami.c", "aws_vpc.e-2"]);
    }
}
