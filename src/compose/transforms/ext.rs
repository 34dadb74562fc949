//! The typed methods of every transform.

use super::Chain;
use super::Transform;
use crate::compose::toolkit::*;
use crate::tensor::{AsTensorMut, collect};
use ndarray::ArrayD;
use std::sync::Arc;

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident $into:ident($value:ident): $shape:ident $write:ident;)*) => {$(
        $(#[$doc])*
        fn $name<P: Float>(&self, $value: impl AsTensor<P>) -> Result<ArrayD<P>> {
            let (this, value): (&dyn Transform, _) = (&self, $value.as_tensor());
            let result = this.$shape(value.shape()).and_then(|shape| collect(&shape, |out| this.$write(&value, out)));
            result.map_err(|error| error.within(self.name()))
        }

        #[doc = concat!("Like [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        fn $into<P: Float>(&self, $value: impl AsTensor<P>, mut out: impl AsTensorMut<P>) -> Result<()> {
            let (this, value): (&dyn Transform, _) = (&self, $value.as_tensor());
            let out = this.$shape(value.shape()).and_then(|shape| out.as_tensor_mut().expect_shape(&shape));
            out.and_then(|out| this.$write(&value, out)).map_err(|error| error.within(self.name()))
        }
    )*};
}

/// The typed methods of every [`Transform`]. Results are computed in f64 and rounded once.
pub trait TransformExt: Transform {
    methods! {
        /// The image of `x`.
        forward forward_into(x): forward_shape write_forward;
        /// The preimage of `y`: NaN where it has none.
        inverse inverse_into(y): inverse_shape write_inverse;
        /// The log of the size of the Jacobian determinant at each input in `x`.
        #[doc(alias("log_abs_det_jacobian"))]
        log_jacobian log_jacobian_into(x): jacobian_shape write_log_jacobian;
    }

    /// The gradient in `x` of `f(forward(x)) + log_jacobian(x)`, given that of `f` as `upstream`: the
    /// gradient of a log density in unconstrained space.
    fn gradient<P: Float>(
        &self,
        x: impl AsTensor<P>,
        upstream: impl AsTensor<P>,
    ) -> Result<ArrayD<P>> {
        let (this, x): (&dyn Transform, _) = (&self, x.as_tensor());
        let result = this.input_shape(x.shape()).and_then(|shape| {
            collect(&shape, |out| this.write_density_gradient(&x, &upstream.as_tensor(), out))
        });
        result.map_err(|error| error.within(self.name()))
    }

    /// Like [`gradient`](Self::gradient), into `out`.
    fn gradient_into<P: Float>(
        &self,
        x: impl AsTensor<P>,
        upstream: impl AsTensor<P>,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()> {
        let (this, x): (&dyn Transform, _) = (&self, x.as_tensor());
        let out =
            this.input_shape(x.shape()).and_then(|shape| out.as_tensor_mut().expect_shape(&shape));
        out.and_then(|out| this.write_density_gradient(&x, &upstream.as_tensor(), out))
            .map_err(|error| error.within(self.name()))
    }

    /// This transform, and then `next`.
    fn then(self, next: impl Transform + 'static) -> Result<Chain>
    where
        Self: Sized + 'static,
    {
        Chain::new([Arc::new(self) as Arc<dyn Transform>, Arc::new(next)])
    }
}

impl<T: Transform + ?Sized> TransformExt for T {}
