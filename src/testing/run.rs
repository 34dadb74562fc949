//! The table of the checks, and running them.

use rand::RngExt;

use super::member::Member;
use super::report::{Outcome, Report, claimed, guarded, require, skip_unless, worst};
use super::settings::Harness;
use super::subject::{MIN_DRAWS, Subject, place};
use super::{contracts, density, fit, independence, moments, resolution, tails, vectors};
use crate::error::error;
use crate::tensor::Dense;
use crate::{ErrorKind, Moment, Result};

const LEFT_OUT: &str = "it was left out";
const MAX_DRAWS: usize = 100_000_000;
/// A member is scored along with the rest of its batch, so fewer are examined in a wider one.
const MAX_MEMBERS: usize = 16;
const MAX_BATCH: usize = 1024;

/// The draws of a subject, and the members of its batch that are examined one by one.
struct Trial<'a> {
    subject: &'a Subject<'a>,
    draws: &'a Dense,
    /// Why the draws have no scores, if they have none.
    scoring: Result<()>,
    members: Vec<Member<'a>>,
}

type OfMember<'a> = &'a dyn Fn(&Member<'_>) -> Result<()>;

impl Trial<'_> {
    fn is_scalar(&self) -> bool {
        self.subject.raw.event_shape().is_empty()
    }

    fn batch_size(&self) -> usize {
        self.subject.raw.batch_shape().iter().product()
    }

    fn each(&self, scalar: OfMember<'_>, vector: OfMember<'_>) -> Result<()> {
        skip_unless!(self.batch_size() <= MAX_BATCH, "the batch has more than {MAX_BATCH} members");
        let check = if self.is_scalar() { scalar } else { vector };
        let results = self.members.iter().map(|member| {
            check(member).map_err(|error| place(self.subject.raw, member.law.element, error))
        });
        worst(results)
    }

    fn scalars(&self, check: OfMember<'_>) -> Result<()> {
        skip_unless!(self.is_scalar(), "it is for scalars");
        self.each(check, check)
    }

    fn support(&self) -> Result<()> {
        density::whole_batch(self.draws, self.subject.raw.support())?;
        self.each(&density::support, &vectors::support)
    }

    fn fit(&self) -> Result<()> {
        let members = self.each(&fit::fit, &|member| vectors::joint(self.subject, member));
        if !self.is_scalar() || self.members.len() == self.batch_size() {
            return members;
        }
        let law = self.subject.law(self.members[0].law.raw, 0, 1);
        match claimed(fit::whole_batch(self.subject, &law, self.draws))? {
            Some(()) => claimed(members).map(drop),
            None => members,
        }
    }

    fn density(&self) -> Result<()> {
        self.scoring.clone()?;
        density::routes(self.subject)?;
        self.each(&density::scalar, &density::vector)
    }
}

#[derive(Clone, Copy)]
enum Check {
    /// It makes its own draws.
    Contract(fn(&Subject<'_>) -> Result<()>),
    /// It judges the draws, whoever made them.
    Draws(fn(&Trial<'_>) -> Result<()>),
    /// It judges the distribution.
    Law(fn(&Trial<'_>) -> Result<()>),
}

const CHECKS: [(&str, Check); 22] = [
    ("dtype", Check::Contract(contracts::dtype)),
    ("shape", Check::Contract(contracts::shape)),
    ("reproducibility", Check::Contract(contracts::reproducibility)),
    (
        "independence",
        Check::Draws(|t| {
            independence::independence(t.draws, t.subject.raw.batch_shape(), t.subject.odds())
        }),
    ),
    ("support", Check::Draws(|t| t.support())),
    ("fit", Check::Draws(|t| t.fit())),
    ("far tails", Check::Draws(|t| t.each(&fit::far_tails, &vectors::far_tails))),
    ("resolution", Check::Draws(|t| t.scalars(&resolution::resolution))),
    ("single draws", Check::Law(|t| t.scalars(&|m| fit::single_draws(t.subject, m)))),
    ("density", Check::Law(|t| t.density())),
    (
        "normalisation",
        Check::Law(|t| t.each(&density::normalisation, &|m| vectors::normalisation(t.subject, m))),
    ),
    ("tails", Check::Law(|t| t.scalars(&tails::tails))),
    ("small tails", Check::Law(|t| t.scalars(&tails::small_tails))),
    ("quantiles", Check::Law(|t| t.scalars(&tails::quantiles))),
    ("mean", Check::Law(|t| t.each(&|m| moments::moment(m, Moment::Mean), &vectors::mean))),
    ("variance", Check::Law(|t| t.each(&moments::variance, &vectors::variance))),
    (
        "covariance",
        Check::Law(|t| t.each(&|m| moments::moment(m, Moment::Covariance), &vectors::covariance)),
    ),
    ("skewness", Check::Law(|t| t.scalars(&|m| moments::moment(m, Moment::Skewness)))),
    ("kurtosis", Check::Law(|t| t.scalars(&|m| moments::moment(m, Moment::Kurtosis)))),
    ("median", Check::Law(|t| t.each(&tails::median, &vectors::median))),
    ("mode", Check::Law(|t| t.each(&moments::mode, &vectors::mode))),
    (
        "entropy",
        Check::Law(|t| {
            t.each(&|m| moments::moment(m, Moment::Entropy), &|m| vectors::entropy(t.subject, m))
        }),
    ),
];

pub(super) fn expect_settings(subject: &Subject<'_>) -> Result<()> {
    let (harness, tolerance) = (subject.harness, subject.harness.tolerance.unwrap_or(1e-6));
    let (rate, draws) = (harness.false_alarm, harness.draws);
    require!(
        rate > 0.0 && rate < 1.0,
        "the rate of false alarms must be between 0 and 1, not {rate}"
    );
    require!(
        (MIN_DRAWS..=MAX_DRAWS).contains(&draws),
        "it needs from {MIN_DRAWS} to {MAX_DRAWS} draws, not {draws}"
    );
    require!(
        (1e-10..=0.1).contains(&tolerance),
        "the tolerance must be from 1e-10 to 0.1, not {tolerance}"
    );
    Ok(())
}

/// The first and the last member, where a loop is most often wrong, and others by chance.
fn examined(subject: &Subject<'_>) -> Vec<usize> {
    let size: usize = subject.raw.batch_shape().iter().product();
    if size <= MAX_MEMBERS {
        return (0..size).collect();
    }
    let (mut stream, count) = (subject.stream(4), (MAX_MEMBERS * MAX_MEMBERS / size).max(3));
    let stride = (size - 2) / (count - 2);
    let inner =
        (0..count - 2).map(|i| 1 + i * stride + stream.random_range(0..stride as u64) as usize);
    [0].into_iter().chain(inner).chain([size - 1]).collect()
}

/// Runs the checks on the subject's own draws, or those of the draws on someone else's.
pub(super) fn run(
    subject: &Subject<'_>,
    foreign: Option<&Result<Dense>>,
    mut report: Report,
) -> Report {
    if let Err(error) = expect_settings(subject) {
        report.push("settings", Err(error));
        return report;
    }
    let own;
    let draws = match foreign {
        Some(draws) => draws,
        None => {
            own = guarded(|| subject.draw_many());
            &own
        }
    };
    let line = subject.raw.on_line();
    let raw = line.as_deref().unwrap_or(subject.raw);
    let scores = guarded(|| raw.scores(&draws.as_ref().map_err(Clone::clone)?.tensor()));
    let mut trial = draws.as_ref().map_err(Clone::clone).and_then(|draws| {
        skip_unless!(!draws.is_empty(), "it needs a batch that is not empty");
        if foreign.is_some() {
            claimed(scores.as_ref().map_err(Clone::clone))?;
        }
        let elements = examined(subject);
        let member = |&element: &usize| {
            Member::new(subject.law(raw, element, elements.len()), draws, scores.as_ref().ok())
        };
        let scoring = scores.as_ref().map(drop).map_err(Clone::clone);
        Ok(Trial { subject, draws, scoring, members: elements.iter().map(member).collect() })
    });

    // A fault that leaves no draws is told once.

    for (name, check) in
        CHECKS.into_iter().filter(|check| foreign.is_none() || matches!(check.1, Check::Draws(_)))
    {
        let result = unless_left_out(subject.harness, name, &mut || match (check, &mut trial) {
            (Check::Contract(check), _) => check(subject),
            (Check::Draws(check) | Check::Law(check), Ok(trial)) => check(trial),
            (_, Err(error)) if error.kind() == ErrorKind::Unsupported => Err(error.clone()),
            (_, Err(error)) => {
                Err(std::mem::replace(error, error!(Unsupported, "there are no draws")))
            }
        });
        report.push(name, result);
    }
    if report.outcomes().all(|check| *check.1 == Outcome::Skipped(LEFT_OUT.into())) {
        report.push("settings", Err(error!(Check, "every check that applies was left out")));
    }
    report
}

pub(super) fn unless_left_out(
    harness: Harness,
    name: &str,
    check: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    skip_unless!(harness.left_out & named(&mut [name].into_iter())? == 0, "{LEFT_OUT}");
    guarded(check)
}

/// A bit for each of these checks.
pub(super) fn named(names: &mut dyn Iterator<Item = &str>) -> Result<u32> {
    let (known, mut bits) = (CHECKS.map(|check| check.0), 0);
    for name in names {
        let place = known.iter().position(|own| *own == name);
        bits |= 1
            << place.ok_or_else(|| {
                error!(Value, "no check is called `{name}`; the checks are {}", known.join(", "))
            })?;
    }
    Ok(bits)
}
