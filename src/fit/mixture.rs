//! Expectation-maximisation for a mixture of one family.

use rand::RngExt;

use super::columns::{gather, stack};
use super::coreset::Coreset;
use super::model::Model;
use super::{Fit, Fitted, rounding};
use crate::api::support::{Bound, Support};
use crate::compose::Mixture;
use crate::define::observations::{Observations, is_growth, is_stall, no_maximum, stalled};
use crate::define::task::{Estimate, Task, build};
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::families::weights::softmax;
use crate::random::Stream;
use crate::simd::scalar::ln;
use crate::special::ln_sum_exp;
use crate::tensor::logs::logarithms;
use crate::tensor::{AnyTensor, Dense, TryVec};

const STARTS: u64 = 6;
/// The rounds of EM before Newton's method takes over.
const MAX_ROUNDS: usize = 200;
/// Above this many free numbers a Hessian costs too much, and EM goes on alone.
const MAX_POLISHED: usize = 100;

/// The components' parameters, and the rest of one round of EM.
struct State {
    weights: Dense,
    members: Vec<Vec<Dense>>,
    /// For each row, along a last axis.
    responsibilities: Dense,
    log_likelihood: f64,
    free: usize,
    converged: bool,
}

struct Em<'a> {
    task: Task<'a>,
    /// For each parameter.
    shared: Vec<bool>,
    count: usize,
    /// For each row, numbers in comparable units.
    points: Dense,
}

impl Em<'_> {
    /// Whether an end of each component's support is fitted. EM never moves one past a row.
    fn has_free_ends(&self) -> bool {
        let is_free = |bound: Bound| match bound {
            Bound::Parameter(name) => self
                .task
                .form
                .params
                .iter()
                .zip(self.task.fixed)
                .any(|(param, fixed)| param.name == name && fixed.is_none()),
            _ => false,
        };
        let (low, high) = self.task.form.support().bounds();
        is_free(low) || is_free(high)
    }

    /// Each row goes mostly to its nearest centre. The first start has centres at quantiles; the others
    /// are those of k-means++ (Arthur and Vassilvitskii, 2007). Past those, the first component takes in every
    /// row, and the others lie within it.
    fn first_responsibilities(&self, start: u64) -> Result<Dense> {
        let (d, mut rows, mut stream) =
            (self.points.width(), self.task.data.rows().try_vec()?, Stream::new(start));
        let distance = |a: usize, b: usize| {
            (0..d)
                .map(|i| self.points[a * d + i] - self.points[b * d + i])
                .map(|gap| gap * gap)
                .sum::<f64>()
        };
        let nearest = |centres: &[usize], row: usize| {
            centres
                .iter()
                .map(|&centre| distance(centre, row))
                .enumerate()
                .min_by(|a, b| a.1.total_cmp(&b.1))
        };
        rows.sort_unstable_by(|&a, &b| {
            self.points[a * d].total_cmp(&self.points[b * d]).then(a.cmp(&b))
        });
        let (is_nested, mut centres) = (start >= STARTS, Vec::new());
        let (count, start) = (self.count - usize::from(is_nested), start % STARTS);
        for k in 0..count {
            let chances = rows
                .iter()
                .map(|&row| {
                    self.task.data.weight(row)
                        * nearest(&centres, row).filter(|_| start > 0).map_or(1.0, |pair| pair.1)
                })
                .try_vec()?;
            let mut left = chances.iter().sum::<f64>()
                * if start > 0 { stream.random() } else { (k as f64 + 0.5) / count as f64 };
            let passed = chances.iter().take_while(|&&chance| {
                left -= chance;
                left > 0.0
            });
            centres.push(rows[passed.count().min(rows.len() - 1)]);
        }
        let owners = (0..self.task.data.len())
            .map(|row| nearest(&centres, row).unwrap_or((0, 0.0)))
            .try_vec()?;
        let mut distances = rows.iter().map(|&row| owners[row].1).try_vec()?;
        let near = *distances.select_nth_unstable_by(rows.len() / 3, f64::total_cmp).1;
        // Ends of supports would take in every row that has any weight.
        let blur = if self.has_free_ends() { 0.0 } else { 1e-3 };
        Dense::from_fn(&[owners.len(), self.count], |i| {
            match (owners[i / self.count], i % self.count) {
                ((_, distance), k) if is_nested && distance > near => f64::from(k == 0),
                ((owner, _), k) if is_nested => 0.5 * f64::from(k == 0 || k == owner + 1),
                ((owner, _), k) if owner == k => 1.0 - blur,
                _ => blur / self.count as f64,
            }
        })
    }

    /// One maximisation, and then the expectation.
    fn round(&self, responsibilities: &Dense) -> Result<State> {
        let (data, count) = (&self.task.data, self.count);
        let (mut weights, mut members, mut free) = (Dense::zeros(&[count])?, Vec::new(), count - 1);
        for k in 0..count {
            let own = Dense::from_fn(&[data.len()], |row| {
                if data.weight(row) > 0.0 {
                    data.weight(row) * responsibilities[row * count + k]
                } else {
                    0.0
                }
            })?;
            let task =
                Task { data: Observations { weights: Some(&own), ..data.clone() }, ..self.task };
            let estimate = task.run()?;
            if let Some(fault) = estimate.fault.filter(|fault| !is_stall(fault)) {
                return Err(fault);
            }
            (weights[k], free) = (task.data.total() / data.total(), free + estimate.free);
            members.push(estimate.values);
        }
        for place in (0..self.shared.len()).filter(|&place| self.shared[place]) {
            let mean = Dense::from_fn(members[0][place].shape(), |i| {
                (0..count).map(|k| weights[k] * members[k][place][i]).sum()
            })?;
            members.iter_mut().for_each(|member| member[place].copy_from_slice(&mean));
        }
        self.expectation(weights, members, free)
    }

    fn expectation(&self, weights: Dense, members: Vec<Vec<Dense>>, free: usize) -> Result<State> {
        let (data, count) = (&self.task.data, self.count);
        let scores = members
            .iter()
            .map(|member| data.scores(&self.task.build(member)?))
            .collect::<Result<Vec<_>>>()?;
        let logs = weights.map(|_, weight| ln(weight))?;
        let mut terms = Dense::zeros(&[data.len(), count])?;
        for (k, scores) in scores.iter().enumerate() {
            terms[k..]
                .iter_mut()
                .step_by(count)
                .zip(&**scores)
                .for_each(|(term, score)| *term = logs[k] + score);
        }
        // The log of a row's sum is that of its greatest term, less the log of that term's share.
        let responsibilities = softmax(terms.try_clone()?, false)?;
        let greatest = |all: &Dense| {
            Dense::from_fn(&[data.len()], |row| {
                all[row * count..][..count].iter().fold(f64::NEG_INFINITY, |most, x| most.max(*x))
            })
        };
        let (tops, shares) = (greatest(&terms)?, logarithms(&greatest(&responsibilities)?)?);
        let total = |row: usize| match tops[row] - shares[row] {
            total if total.is_finite() => total,
            _ => ln_sum_exp(&terms[row * count..][..count]),
        };
        let log_likelihood = data.rows().map(|row| data.weight(row) * total(row)).sum();
        Ok(State { weights, members, responsibilities, log_likelihood, free, converged: false })
    }

    /// Up to `rounds` more, until one gains less than `tolerance` for each row.
    fn iterate(&self, mut state: State, rounds: usize, tolerance: f64) -> Result<State> {
        for _ in 0..rounds {
            let next = self.round(&state.responsibilities)?;
            let converged = (next.log_likelihood - state.log_likelihood).abs()
                < tolerance * self.task.data.total();
            state = State { converged, ..next };
            if converged {
                break;
            }
        }
        Ok(state)
    }

    /// The weights and each parameter with the components along a first axis, in the order of their means.
    fn stacked(&self, state: &State) -> Result<Vec<Dense>> {
        let mean = |k: usize| {
            self.task
                .data
                .rows()
                .map(|row| {
                    self.task.data.weight(row)
                        * state.responsibilities[row * self.count + k]
                        * self.points[row * self.points.width()]
                })
                .sum::<f64>()
                / state.weights[k]
        };
        let mut order: Vec<_> = (0..self.count).map(|k| (mean(k), k)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let params = (0..self.shared.len()).map(|place| {
            stack(&[self.count], order.iter().map(|own| &state.members[own.1][place]))
        });
        [Dense::from_fn(&[self.count], |k| state.weights[order[k].1])]
            .into_iter()
            .chain(params)
            .collect()
    }

    /// From the state that EM has reached, to the maximum. The values are those of [`stacked`](Self::stacked).
    fn finish(&self, state: State, rounds: usize) -> Result<Estimate> {
        let form = self.task.form;
        let floats =
            || (0..self.shared.len()).filter(|&place| !form.params[place].constraint.is_integer());
        // Among the values, which start with the weights.
        let float_places = || [0].into_iter().chain(floats().map(|place| place + 1));
        // A mixture of lists of outcomes is just another list, which EM finds at once.
        let is_listed = matches!(form.support(), Support::Atoms(_))
            || form
                .params
                .iter()
                .any(|param| param.rank > form.driver.rank() && form.driver.rank() == 0);
        let is_polished = state.free <= MAX_POLISHED && !is_listed;
        let state = if is_polished {
            self.iterate(state, if self.has_free_ends() { 0 } else { rounds }, 1e-6)?
        } else {
            self.iterate(state, 5000, 1e-13)?
        };
        let mut values = self.stacked(&state)?;
        if !is_polished {
            let tied = (0..self.shared.len())
                .filter(|&place| self.shared[place])
                .map(|place| state.members[0][place].len() * (self.count - 1));
            return Ok(Estimate {
                errors: float_places()
                    .map(|place| values[place].map(|_, _| f64::NAN))
                    .try_vec_ok()?,
                values,
                covariance: None,
                log_likelihood: state.log_likelihood,
                free: state.free.saturating_sub(tied.sum()),
                fault: (!state.converged).then(stalled),
            });
        }
        let mut mixture = self.mixture(&values)?;
        let mut model = Model::new(&mut mixture, &self.task.data)?;
        model.free(0, false)?;
        for (j, place) in floats().enumerate().filter(|pair| self.task.fixed[pair.1].is_none()) {
            model.free(j + 1, self.shared[place])?;
        }
        let mut estimate = model.maximise()?;
        float_places()
            .zip(std::mem::take(&mut estimate.values))
            .for_each(|(place, own)| values[place] = own);
        let counts = (0..self.shared.len()).filter(|&place| {
            form.params[place].constraint.is_integer() && self.task.fixed[place].is_none()
        });
        Ok(Estimate { values, free: estimate.free + counts.count() * self.count, ..estimate })
    }

    /// Of the values of [`stacked`](Self::stacked), in f64.
    fn mixture(&self, values: &[Dense]) -> Result<Mixture<Instance>> {
        Mixture::of(
            ("probs", AnyTensor::copied(&values[0].tensor())?),
            (vec![self.task.build(&values[1..])?], true),
            DType::F64,
        )
    }

    /// The states after a few rounds from each start, the best first.
    fn starts(&self, count: u64) -> Result<Vec<State>> {
        let (rounds, mut states) = (if self.has_free_ends() { 1 } else { 25 }, Vec::new());
        let attempt =
            |start| self.iterate(self.round(&self.first_responsibilities(start)?)?, rounds, 1e-5);
        for start in 0..count {
            states.extend(
                unless_out_of_memory(attempt(start))?
                    .filter(|state| state.log_likelihood.is_finite()),
            );
        }
        states.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        states.dedup_by(|a, b| a.log_likelihood == b.log_likelihood);
        Ok(states)
    }

    /// For many rows: the maximum that is near that of a weighted sample of them, if there is one.
    fn run_from_sample(&self) -> Result<Option<Estimate>> {
        let sample = || Coreset::of(&self.task.data, &self.points, self.count);
        let Some(sample) = (!self.has_free_ends()).then(sample).transpose()?.flatten() else {
            return Ok(None);
        };
        let task = Task { data: sample.observations(), ..self.task };
        let small = Em {
            task,
            shared: self.shared.clone(),
            count: self.count,
            points: sample.points.try_clone()?,
        };
        let Some(best) = small.starts(STARTS)?.into_iter().next() else { return Ok(None) };
        let finished = || {
            let State { weights, members, free, .. } = small.iterate(best, MAX_ROUNDS, 1e-6)?;
            self.finish(self.expectation(weights, members, free)?, 1)
        };
        Ok(unless_out_of_memory(finished())?.filter(|estimate| estimate.fault.is_none()))
    }

    /// The first maximum from the most promising starts; where ends are free, the best from them all. Failing
    /// that, the best point.
    fn run(&self) -> Result<Estimate> {
        if let Some(estimate) = self.run_from_sample()? {
            return Ok(estimate);
        }
        let tries_all = self.has_free_ends() && self.count > 1;
        let states = self.starts(if tries_all { 2 * STARTS } else { STARTS })?;
        let (mut best, rank) =
            (None::<Estimate>, |own: &Estimate| (own.fault.is_none(), own.log_likelihood));
        for state in states {
            let own = unless_out_of_memory(self.finish(state, MAX_ROUNDS))?;
            best =
                own.filter(|own| best.as_ref().is_none_or(|best| rank(own) > rank(best))).or(best);
            if !tries_all && best.as_ref().is_some_and(|best| best.fault.is_none()) {
                break;
            }
        }
        let failure = || {
            no_maximum(&format!(
                "from every start, one of the {} components collapses or runs away",
                self.count
            ))
        };
        let best = best.ok_or_else(failure)?;
        Ok(Estimate {
            fault: best.fault.map(|fault| if is_stall(&fault) { fault } else { failure() }),
            ..best
        })
    }
}

/// A start that fails is passed over, unless the failure would meet any other too.
fn unless_out_of_memory<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == crate::ErrorKind::Shape => Err(error),
        result => Ok(result.ok()),
    }
}

impl Fit<'_> {
    fn em(
        &self,
        forms: &'static [Form],
        count: usize,
        dtype: DType,
    ) -> Result<Fitted<(AnyTensor, Instance)>> {
        let form = self.form(forms)?;
        let (columns, event) = self.shapes(form.driver.rank())?;
        if !columns.is_empty() {
            return Err(error!(
                Shape,
                "a mixture is fitted to one column, but the data have shape {:?}",
                self.values.shape()
            ));
        }
        let (weights, fixed) = (self.checked_weights(&[])?, self.fixed_values(form, &[], dtype)?);
        let greatest = std::cell::LazyCell::new(|| self.greatest(weights.as_ref()));
        let data = self.observations(weights.as_ref());
        data.check(form.support())?;
        if count == 0 || count > data.rows().count() {
            return Err(error!(
                Value,
                "there must be from 1 to as many components as rows, not {count}"
            ));
        }
        let size: usize = event.iter().product();
        let mut points = Dense::from_fn(&[data.len(), size], |i| {
            if event.is_empty() {
                data.stand_in(i, form.support())
            } else {
                self.values.at(i).to_f64()
            }
        })?;
        for i in 0..size {
            let (low, high) = data
                .rows()
                .map(|row| points[row * size + i])
                .fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
            points
                .iter_mut()
                .skip(i)
                .step_by(size)
                .for_each(|x| *x = x.midpoint(-low) / high.midpoint(-low).max(f64::MIN_POSITIVE));
        }
        let task = Task {
            form,
            fixed: &fixed,
            data: data.for_events(form.driver.rank(), dtype),
            greatest: &|| *greatest,
        };
        let em = Em {
            task,
            shared: form.params.iter().map(|param| self.shared.contains(&param.name)).collect(),
            count,
            points,
        };
        // A fault that one component shows is the better explanation.
        let explained = |error| {
            em.task
                .run()
                .map_or_else(Some, |own| own.fault)
                .filter(|own| !is_growth(own) && !is_stall(own))
                .unwrap_or(error)
        };
        let mut estimate =
            em.run().and_then(|estimate| self.accept(estimate)).map_err(explained)?;
        if dtype != DType::F64 {
            let mut mixture = em.mixture(&estimate.values)?;
            estimate.log_likelihood =
                rounding::round(&mut mixture, &em.task.data, dtype, estimate.log_likelihood)?;
            estimate.values = crate::RawDistribution::params(&mixture)
                .iter()
                .map(|param| Dense::of(param.1))
                .try_vec_ok()?;
        }
        let (weights, instance) = (
            AnyTensor::converted(&estimate.values[0].tensor(), dtype)?,
            build(form, &estimate.values[1..], dtype)?,
        );
        gather(
            &Mixture::of(("probs", weights.try_clone()?), (vec![&instance], true), dtype)?,
            &[],
            vec![estimate],
        )?
        .try_map(|()| Ok((weights, instance)))
    }

    /// The weights and the batch of components of a mixture of a family.
    pub(crate) fn mixture(
        &self,
        forms: &'static [Form],
        count: usize,
        dtype: DType,
    ) -> Result<Fitted<(AnyTensor, Instance)>> {
        self.em(forms, count, dtype)
            .map_err(|error| error.within(&format!("mixture of {}", forms[0].name)))
    }
}
