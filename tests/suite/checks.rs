//! Element-wise checks.

use variate::ErrorKind::{self, Dtype, Shape, Value};
use variate::check::*;
use variate::prelude::*;
use variate::{Result, Scalar};

use crate::errors::fails;

#[test]
fn each_condition_fails_where_it_should() {
    let x = [-1.0, 0.0, 1.0, f64::INFINITY, f64::NAN];
    let failing = |result: Result<()>| {
        result
            .unwrap_err()
            .check_failure()
            .unwrap()
            .first
            .iter()
            .map(|o| o.index[0])
            .collect::<Vec<_>>()
    };
    let all = Check::new().first(9);
    assert_eq!(failing(all.equal(x, 0)), [0, 2, 3, 4]);
    assert_eq!(failing(all.less(x, 1)), [2, 3, 4]);
    assert_eq!(failing(all.less_equal(x, 1)), [3, 4]);
    assert_eq!(failing(all.greater(x, 0)), failing(all.positive(x)));
    assert_eq!(failing(all.positive(x)), [0, 1, 4]);
    assert_eq!(failing(all.greater_equal(x, 0)), failing(all.non_negative(x)));
    assert_eq!(failing(all.non_negative(x)), [0, 4]);
    assert_eq!(failing(all.negative(x)), [1, 2, 3, 4]);
    assert_eq!(failing(all.non_positive(x)), [2, 3, 4]);
    assert_eq!(failing(all.finite(x)), [3, 4]);
    assert_eq!(failing(all.near(x, 0.5, 0.25, 0.5)), [0, 3, 4]);
    assert_eq!(failing(all.near(x, f64::INFINITY, 0.0, 0.5)), [0, 1, 2, 4]);
}

#[test]
fn a_failure_has_all_its_details() {
    let check = Check::new()
        .name("order")
        .message("swapped?")
        .data(AnyTensor::from(7).with_name("step"))
        .first(2);
    let error = check.less([[1], [5]], AnyTensor::from([4.5f32, 0.1, 9.0])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Check);
    assert_eq!(
        error.to_string(),
        "order: swapped?: x < y fails for 3 of 6 elements: x[0, 0] = 1, y[1] = 0.1; x[1, 0] = 5, y[0] = 4.5; step: 7"
    );
    let failure = error.check_failure().unwrap();
    assert_eq!(
        (&*failure.condition, failure.name.as_deref(), failure.count, failure.total),
        ("x < y", Some("order"), 3, 6)
    );
    let second = &failure.first[1];
    assert_eq!(
        (&second.index[..], second.x, second.y),
        (&[1, 0][..], Scalar::Int(5), Scalar::Float(4.5))
    );
}

#[test]
fn large_integers_compare_exactly() -> Result<()> {
    assert!(
        assert_equal(i64::MAX, i64::MAX - 1).is_err()
            && assert_equal((1i64 << 53) + 1, 2f64.powi(53)).is_err()
    );
    assert!(assert_near(u64::MAX, u64::MAX - 2, 1.0, 0.0).is_err());
    assert_less(i64::MAX, 2f64.powi(63))?;
    assert_positive([0.0f32; 0])
}

#[test]
fn bad_operands_are_errors_of_their_own_kind() {
    fails(assert_equal([1, 2], [1, 2, 3]), Shape, "do not broadcast");
    fails(assert_finite(AnyTensor::from(String::new())), Dtype, "string");
    fails(assert_near(1, 1, -1.0, 0.0), Value, "tolerances");
}
