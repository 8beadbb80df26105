//! Draws what a root cause sets off as a tree, which is a nested list to a screen reader.

use std::collections::HashMap;

use super::{Html, Tone, bullets};
use crate::render::subject::{Changed, Subject};
use crate::value::{code, listed};

/// It also ends a circle of causes, which a report that was edited by hand may have.
const MOST_DRAWN: usize = 40;

pub struct Cascades<'a> {
    /// By the plan's position and the address of their direct cause.
    followers: HashMap<(usize, &'a str), Vec<Changed<'a>>>,
}

impl<'a> Cascades<'a> {
    pub fn of(subject: &Subject<'a>) -> Self {
        let mut followers: HashMap<_, Vec<_>> = HashMap::new();
        for &changed in &subject.changes {
            if let Some(cause) = changed.change.caused_by.as_deref() {
                followers.entry((changed.origin.position, cause)).or_default().push(changed);
            }
        }
        Self { followers }
    }

    /// Nothing, if the change sets nothing off.
    pub fn drawn_from(&self, root: Changed<'a>) -> Html {
        if self.followers_of(root).is_empty() {
            return Html::default();
        }
        let mut room = MOST_DRAWN;
        let tree = bullets([self.branch(root, &mut room)]);
        tree.with_attributes("div", &[("class", "cascade"), ("role", "group"), ("aria-label", "What it sets off")])
    }

    fn followers_of(&self, cause: Changed<'a>) -> &[Changed<'a>] {
        self.followers.get(&(cause.origin.position, &*cause.change.address)).map_or(&[], Vec::as_slice)
    }

    fn branch(&self, cause: Changed<'a>, room: &mut usize) -> Html {
        let followers = self.followers_of(cause);
        let drawn = followers.len().min(*room);
        *room -= drawn;
        let mut branches: Vec<_> = followers.iter().take(drawn).map(|&follower| self.branch(follower, room)).collect();
        if drawn < followers.len() {
            branches.push(Html::text(&format!("and {} more", followers.len() - drawn)));
        }
        node(cause).then(bullets(branches))
    }
}

fn node(Changed { change, level, .. }: Changed<'_>) -> Html {
    let mut words = format!("{} {}", change.verb(), code(&change.address));
    if !change.forced_by.is_empty() {
        words += &format!(", forced by {}", listed(change.forced_by.iter().map(code)));
    }
    Html::prose(&words).with_class("div", Tone::of(level).class())
}
