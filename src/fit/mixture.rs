//! Expectation-maximisation for a mixture of one family.

use rand::RngExt;

use super::columns::{Estimate, Task, build, gather, stack};
use super::model::Model;
use super::observations::{Observations, is_growth, no_maximum};
use super::{Fit, Fitted, quirks};
use crate::compose::Mixture;
use crate::distribution::Engine;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::families::weights::softmax;
use crate::random::Stream;
use crate::simd::scalar::ln;
use crate::special::ln_sum_exp;
use crate::tensor::{AnyTensor, Dense};

const STARTS: u64 = 6;
/// Above this many free numbers a Hessian costs too much, and EM goes on alone.
const MAX_POLISHED: usize = 100;

/// The components' parameters, and the rest of one round of EM.
#[derive(Clone)]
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
    /// Each row goes mostly to its nearest centre. The first start has centres at quantiles; the others
    /// are those of k-means++ (Arthur and Vassilvitskii, 2007).
    fn first_responsibilities(&self, start: u64) -> Result<Dense> {
        let (d, mut rows, mut stream) =
            (self.points.width(), self.task.data.rows().collect::<Vec<_>>(), Stream::new(start));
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
        rows.sort_by(|&a, &b| self.points[a * d].total_cmp(&self.points[b * d]));
        let mut centres = Vec::new();
        for k in 0..self.count {
            let chances: Vec<_> = rows
                .iter()
                .map(|&row| {
                    self.task.data.weight(row)
                        * nearest(&centres, row).filter(|_| start > 0).map_or(1.0, |pair| pair.1)
                })
                .collect();
            let mut left = chances.iter().sum::<f64>()
                * if start > 0 { stream.random() } else { (k as f64 + 0.5) / self.count as f64 };
            let passed = chances.iter().take_while(|&&chance| {
                left -= chance;
                left > 0.0
            });
            centres.push(rows[passed.count().min(rows.len() - 1)]);
        }
        let owners: Vec<_> = (0..self.task.data.len())
            .map(|row| nearest(&centres, row).map_or(0, |pair| pair.0))
            .collect();
        // Ends of supports would take in every row that has any weight.
        let form = self.task.form;
        let has_end =
            form.params.iter().any(|param| quirks::end_side(form.name, param.name).is_some());
        let blur = if has_end { 0.0 } else { 1e-3 };
        Dense::from_fn(&[owners.len(), self.count], |i| {
            if owners[i / self.count] == i % self.count {
                1.0 - blur
            } else {
                blur / self.count as f64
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
            (weights[k], free) = (task.data.total() / data.total(), free + estimate.free);
            members.push(estimate.values);
        }
        for place in (0..self.shared.len()).filter(|&place| self.shared[place]) {
            let mean = Dense::from_fn(members[0][place].shape(), |i| {
                (0..count).map(|k| weights[k] * members[k][place][i]).sum()
            })?;
            members.iter_mut().for_each(|member| member[place] = mean.clone());
        }
        let scores = members
            .iter()
            .map(|member| data.scores(&self.task.build(member)?))
            .collect::<Result<Vec<_>>>()?;
        let logs = weights.clone().mapped(|_, weight| ln(weight));
        let terms = Dense::from_fn(&[data.len(), count], |i| {
            logs[i % count] + scores[i % count][i / count]
        })?;
        let log_likelihood = data
            .rows()
            .map(|row| data.weight(row) * ln_sum_exp(&terms[row * count..][..count]))
            .sum();
        Ok(State {
            weights,
            members,
            responsibilities: softmax(terms, false)?,
            log_likelihood,
            free,
            converged: false,
        })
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
    fn finish(&self, state: State, may_polish: bool) -> Result<Estimate> {
        let (form, floats) = (self.task.form, || {
            (0..self.shared.len())
                .filter(|&place| !self.task.form.params[place].constraint.is_integer())
        });
        let is_free = |place: &usize| self.task.fixed[*place].is_none();
        let is_movable = |place: usize| quirks::is_smooth(form.name, form.params[place].name);
        // Among the values, which start with the weights.
        let float_places = || [0].into_iter().chain(floats().map(|place| place + 1));
        let is_smooth = may_polish
            && state.free <= MAX_POLISHED
            && floats().filter(is_free).all(is_movable)
            && !quirks::needs_em_alone(form.name);
        let state = if is_smooth {
            self.iterate(state, 200, 1e-6)?
        } else {
            self.iterate(state, 5000, 1e-13)?
        };
        let mut values = self.stacked(&state)?;
        if !is_smooth {
            let tied: usize = (0..self.shared.len())
                .filter(|&place| self.shared[place])
                .map(|place| state.members[0][place].len() * (self.count - 1))
                .sum();
            let errors =
                float_places().map(|place| values[place].clone().mapped(|_, _| f64::NAN)).collect();
            return Ok(Estimate {
                values,
                errors,
                covariance: None,
                log_likelihood: state.log_likelihood,
                free: state.free.saturating_sub(tied),
                converged: state.converged,
            });
        }
        let mut mixture = Mixture::of(
            ("probs", AnyTensor::copied(&values[0].tensor())?),
            (vec![self.task.build(&values[1..])?], true),
            DType::F64,
        )?;
        let mut model = Model::new(&mut mixture, &self.task.data)?;
        model.free(0, false);
        floats()
            .enumerate()
            .filter(|pair| is_free(&pair.1))
            .for_each(|(j, place)| model.free(j + 1, self.shared[place]));
        let estimate = model.maximise()?;
        float_places().zip(&estimate.values).for_each(|(place, own)| values[place] = own.clone());
        Ok(Estimate { values, ..estimate })
    }

    fn run(&self) -> Result<Estimate> {
        let attempt =
            |start| self.iterate(self.round(&self.first_responsibilities(start)?)?, 25, 1e-5);
        let mut states: Vec<_> = (0..STARTS)
            .filter_map(|start| attempt(start).ok())
            .filter(|state| state.log_likelihood.is_finite())
            .collect();
        states.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        // A likelihood of counts is bounded, so where Newton's method fails the maximum is on an edge.
        let on_edge = |state| {
            self.task
                .form
                .support(None)
                .is_discrete()
                .then(|| self.finish(state, false).ok())
                .flatten()
        };
        let found = states
            .into_iter()
            .find_map(|state| self.finish(state.clone(), true).ok().or_else(|| on_edge(state)));
        found.ok_or_else(|| {
            no_maximum(&format!(
                "from every start, one of the {} components collapses or runs away",
                self.count
            ))
        })
    }
}

impl Fit<'_> {
    fn em(&self, family: &str, count: usize, dtype: DType) -> Result<Fitted<(AnyTensor, Engine)>> {
        let form = self.form(family)?;
        let (columns, event) = self.shapes(form.rank())?;
        if !columns.is_empty() {
            return Err(error!(
                Shape,
                "a mixture is fitted to one column, but the data have shape {:?}",
                self.values.shape()
            ));
        }
        let (weights, fixed) = (self.checked_weights(&[])?, self.fixed_values(form, &[])?);
        let greatest = std::cell::LazyCell::new(|| self.greatest(weights.as_ref()));
        let data = self.observations(weights.as_ref());
        data.check(form.support(None))?;
        if count == 0 || count > data.rows().count() {
            return Err(error!(
                Value,
                "there must be from 1 to as many components as rows, not {count}"
            ));
        }
        let size: usize = event.iter().product();
        let mut points = Dense::from_fn(&[data.len(), size], |i| {
            if event.is_empty() {
                data.stand_in(i, form.support(None))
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
        let task = Task { form, fixed: &fixed, data, greatest: &|| *greatest };
        let em = Em {
            task,
            shared: form.params.iter().map(|param| self.shared.contains(&param.name)).collect(),
            count,
            points,
        };
        // A fault that one component shows is the better explanation.
        let estimate = em
            .run()
            .map_err(|error| em.task.run().err().filter(|own| !is_growth(own)).unwrap_or(error))?;
        let (weights, engine) = (
            AnyTensor::converted(&estimate.values[0].tensor(), dtype)?,
            build(form, &estimate.values[1..], dtype)?,
        );
        gather(
            &Mixture::of(("probs", weights.clone()), (vec![&engine], true), dtype)?,
            &[],
            vec![estimate],
        )?
        .try_map(|()| Ok((weights, engine)))
    }

    /// The weights and the batch of components of a mixture of a built-in family.
    pub(crate) fn mixture(
        &self,
        family: &str,
        count: usize,
        dtype: DType,
    ) -> Result<Fitted<(AnyTensor, Engine)>> {
        self.em(family, count, dtype).map_err(|error| error.within(&format!("mixture of {family}")))
    }
}
