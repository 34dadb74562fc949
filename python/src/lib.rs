//! The native half of the Python package. `variate/_classes.py` makes a class of each entry of its registry.

mod analysis;
mod arrays;
mod construction;
mod distribution;
mod errors;
mod fitting;
mod methods;
mod pieces;
mod stream;
mod threads;
mod transforms;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::analysis::{
        anderson_darling_test, bootstrap_test, central_interval, chi_squared_test,
        cumulative_hazard, entropy_grad, expected_shortfall, hazard, kl_divergence,
        kl_divergence_estimate, kl_divergence_grad, kolmogorov_smirnov_test, qq_points,
        sample_by_inversion, shortest_interval, two_sample_kolmogorov_smirnov_test,
    };
    #[pymodule_export]
    use crate::construction::registry;
    #[pymodule_export]
    use crate::distribution::Distribution;
    #[pymodule_export]
    use crate::fitting::{CensoredData, fit, rank_families};
    #[pymodule_export]
    use crate::methods::{distribution_from_bytes, from_json};
    #[pymodule_export]
    use crate::pieces::{merge_outlines, outline, sample_rows};
    #[pymodule_export]
    use crate::stream::{Stream, stream_from_bytes};
    #[pymodule_export]
    use crate::transforms::Transform;

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
