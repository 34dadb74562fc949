//! Parameters that have met their constraints, as a driver reads them.

use crate::api::constraint::Parameter;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, indexed, join, unravel};
use crate::tensor::{Dense, TensorRef};

/// Parameters that have met their constraints.
pub(crate) struct Given<'a> {
    pub params: &'static [Parameter],
    pub values: &'a [TensorRef<'a>],
    pub dtype: DType,
}

impl Given<'_> {
    pub(crate) fn name(&self, place: usize) -> &'static str {
        self.params[place].name
    }

    /// The batch axes of a parameter, and its own.
    pub(crate) fn axes(&self, place: usize) -> (&[usize], &[usize]) {
        let shape = self.values[place].shape();
        shape.split_at(shape.len() - self.params[place].rank)
    }

    /// The own axes of a parameter, which must not be empty.
    pub(crate) fn event(&self, place: usize) -> Result<Shape> {
        match self.axes(place).1 {
            own if own.contains(&0) => Err(error!(
                Shape,
                "`{}` must not be empty along its last axes, {own:?}",
                self.name(place)
            )),
            own => Ok(Shape::from_slice(own)),
        }
    }

    /// The first parameter, which is the length of an axis of the event.
    pub(crate) fn dimension(&self, most: usize) -> Result<usize> {
        let (name, value) = (self.name(0), &self.values[0]);
        match value.shape().is_empty().then(|| value.at(0).to_f64()) {
            None => {
                Err(error!(Shape, "`{name}` must be one number, but has shape {:?}", value.shape()))
            }
            Some(own) if own > most as f64 => {
                Err(error!(Shape, "`{name}` is too large: {own} is more than {most}"))
            }
            Some(own) => Ok(own as usize),
        }
    }

    /// Checks that a parameter ends in the axes that go with those of another.
    pub(crate) fn expect(&self, place: usize, own: &[usize], other: usize) -> Result<()> {
        if self.axes(place).1 == own {
            return Ok(());
        }
        let [(name, shape), (other, other_shape)] =
            [place, other].map(|i| (self.name(i), self.values[i].shape()));
        let reason = if name == other {
            String::new()
        } else {
            format!(" to go with `{other}` {other_shape:?}")
        };
        Err(error!(Shape, "the shape of `{name}` must end in {own:?}{reason}, but is {shape:?}"))
    }

    pub(crate) fn table(&self, place: usize) -> Result<Dense> {
        let (batch, own) = self.axes(place);
        Ok(Dense::of(&self.values[place])?.reshaped(&join(batch, &[own.iter().product()])))
    }

    /// `name[1, 0]`: one element of the batch of a parameter.
    pub(crate) fn place(&self, place: usize, row: usize) -> String {
        indexed(self.name(place), &unravel(row, self.axes(place).0))
    }
}
