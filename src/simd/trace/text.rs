//! The body of the function that this thread is tracing.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

/// A `let` of the body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Name(usize);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

#[derive(Default)]
struct Body {
    text: String,
    names: HashMap<String, Name>,
    /// The conditions that each disjunction joins, and the reverse.
    members: HashMap<Name, BTreeSet<Name>>,
    unions: HashMap<BTreeSet<Name>, Name>,
}

thread_local! {
    static BODY: RefCell<Body> = RefCell::default();
}

pub(super) fn start() {
    BODY.take();
}

pub(super) fn finish() -> String {
    BODY.take().text
}

impl Body {
    fn name(&mut self, expression: String) -> Name {
        let next = Name(self.names.len());
        *self.names.entry(expression).or_insert_with_key(|expression| {
            self.text += &format!("let {next} = {expression};\n");
            next
        })
    }
}

/// Names an expression, once however often it comes.
pub(super) fn name(expression: String) -> Name {
    BODY.with_borrow_mut(|body| body.name(expression))
}

/// `a | b`. Most doubts contain each other, and then nothing is written.
pub(super) fn either(a: Name, b: Name) -> Name {
    BODY.with_borrow_mut(|body| {
        let members = |name| body.members.get(&name).cloned().unwrap_or([name].into());
        let all = &members(a) | &members(b);
        if let Some(&known) = body.unions.get(&all).or((a == b).then_some(&a)) {
            return known;
        }
        let union = body.name(format!("{a} | {b}"));
        body.members.insert(union, all.clone());
        body.unions.insert(all, union);
        union
    })
}
