//! How far a feed has got.

use crate::{AnyTensor, Stream};

/// The state of an [`ExpressionSampler`](super::ExpressionSampler) between two minibatches. With the
/// `serde` feature it can be saved, along with a model's checkpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// The stream before the first minibatch, which tells whose position this is.
    pub(super) start: Stream,
    pub(super) stream: Stream,
    pub(super) iterations: u64,
    pub(super) shape: Vec<usize>,
    /// The last minibatch of a recurrence.
    pub(super) previous: Option<AnyTensor>,
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{AnyTensor, Position, Stream};

    /// The order of the fields is part of the format.
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Position", deny_unknown_fields)]
    struct Saved<S, D, T> {
        version: u32,
        start: S,
        stream: S,
        iterations: u64,
        shape: D,
        previous: Option<T>,
    }

    impl Serialize for Position {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Self { start, stream, iterations, shape, previous } = self;
            let (iterations, previous) = (*iterations, previous.as_ref());
            Saved { version: 1, start, stream, iterations, shape, previous }.serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Position {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Saved::<Stream, Vec<usize>, AnyTensor> {
                version,
                start,
                stream,
                iterations,
                shape,
                previous,
            } = Saved::deserialize(deserializer)?;
            if version != 1 {
                return Err(de::Error::custom(format!(
                    "the position has version {version}, but this release reads version 1"
                )));
            }
            Ok(Self { start, stream, iterations, shape, previous })
        }
    }
}
