//! The macro that gives a family its public type.

/// Declares the type of a family, with one constructor for each parameterisation, and `FORMS`.
///
/// `new([count: Count] probs: Probability) = Type;` has an integer parameter, a float one and
/// the formulas of a `Family` type. `probs[1]` has one trailing axis, `as Weights` gives a `Role`, and `=> &METHOD` names any
/// other `Method`. With `joint` in front, each form is `=> &JOINT`; the type then has no tails, and
/// moments only if its file says so.
macro_rules! family {
    ($(#[$doc:meta])* joint continuous $type:ident $name:literal $forms:tt) => {
        $crate::distribution::family!(@continuous $(#[$doc])* $type);
        $crate::distribution::family!(@forms Joint $type $name [P: $crate::Float] [P] P $forms);
    };
    ($(#[$doc:meta])* joint discrete $type:ident $name:literal $forms:tt) => {
        $crate::distribution::family!(@discrete $(#[$doc])* $type);
        $crate::distribution::family!(@forms Joint $type $name [P: $crate::Float] [P, i32] P $forms);
    };
    ($(#[$doc:meta])* continuous $type:ident $name:literal $forms:tt) => {
        $crate::distribution::family!(@continuous $(#[$doc])* $type);
        $crate::distribution::family!(@forms Scalar $type $name [P: $crate::Float] [P] P $forms);

        impl<P: $crate::Float> $crate::Tails<P> for $type<P> {}
        impl<P: $crate::Float> $crate::Moments<P> for $type<P> {}
    };
    ($(#[$doc:meta])* discrete $type:ident $name:literal $forms:tt) => {
        $crate::distribution::family!(@counts $(#[$doc])* $type);
        $crate::distribution::family!(@forms Scalar $type $name [P: $crate::Float] [P, i32] P $forms);
    };
    // A discrete family without a float parameter.
    ($(#[$doc:meta])* integral $type:ident $name:literal $forms:tt) => {
        $crate::distribution::family!(@counts $(#[$doc])* $type);
        $crate::distribution::family!(@forms Scalar $type $name [] [f64, i32] f64 $forms);

        impl<P, S> $type<P, S> {
            /// The same distribution, with probabilities and moments of type `Q`.
            pub fn with_param_dtype<Q: $crate::Float>(&self) -> $type<Q, S> {
                let engine = $crate::distribution::Engine { dtype: Q::DTYPE, ..self.0.clone() };
                $type(engine, std::marker::PhantomData)
            }
        }
    };
    (@continuous $(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub struct $type<P = f64>($crate::distribution::Engine, std::marker::PhantomData<P>);

        $crate::distribution::family!(@traits $type [P: $crate::Float] [P] P);
    };
    (@counts $(#[$doc:meta])* $type:ident) => {
        $crate::distribution::family!(@discrete $(#[$doc])* $type);

        impl<P: $crate::Float, S: $crate::Element> $crate::Tails<P, S, f64> for $type<P, S> {}
        impl<P: $crate::Float, S: $crate::Element> $crate::Moments<P, S> for $type<P, S> {}
    };
    (@discrete $(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub struct $type<P = f64, S = i32>($crate::distribution::Engine, std::marker::PhantomData<(P, S)>);

        impl<P, S> $type<P, S> {
            /// The same distribution, with draws of type `T`. The parameters are shared, not copied.
            pub fn with_dtype<T: $crate::Draw<$type>>(&self) -> $type<P, T> {
                $type(self.0.clone(), std::marker::PhantomData)
            }
        }

        $crate::distribution::family!(@traits $type [P: $crate::Float, S: $crate::Element] [P, S] S);
    };
    (@traits $type:ident [$($generics:tt)*] [$($arguments:tt)*] $draw:ty) => {
        impl<$($generics)*> $crate::RawDistribution for $type<$($arguments)*> {
            $crate::distribution::forward_raw!(mut this => this.0);
        }

        impl<$($generics)*> $crate::Distribution<P, $draw> for $type<$($arguments)*> {}
        impl<$($generics)*> $crate::Gradients<P, $draw> for $type<$($arguments)*> {}

        impl<$($generics)*> $crate::distribution::Builtin for $type<$($arguments)*> {
            const OWN_DTYPES: [$crate::DType; 2] = [P::DTYPE, <$draw as $crate::HasDType>::DTYPE];

            fn name_of_family() -> &'static str {
                FORMS[0].name
            }

            fn from_engine(engine: $crate::distribution::Engine) -> Option<Self> {
                (engine.form.name == FORMS[0].name).then_some(Self(engine, std::marker::PhantomData))
            }
        }

        impl<$($generics)*> std::fmt::Display for $type<$($arguments)*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::distribution::display(self, f)
            }
        }

        impl<$($generics)*> std::fmt::Debug for $type<$($arguments)*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.debug(f, stringify!($type))
            }
        }
    };
    (@forms $driver:ident $type:ident $name:literal [$($generics:tt)*] [$($arguments:tt)*] $float:ty {$(
        $(#[$doc:meta])*
        $constructor:ident($([$($count:ident: $integral:ident),+])? $($param:ident $([$rank:literal])?: $rule:ident $(as $role:ident)?),*)
        $(= $family:ty)? $(=> $method:expr)?;
    )+}) => {
        #[allow(non_camel_case_types)]
        enum Place { $($constructor),+ }

        pub(crate) static FORMS: &[$crate::distribution::Form] = &[$($crate::distribution::Form {
            name: $name,
            all: || FORMS,
            params: &[
                $($($crate::distribution::family!(@parameter $count $integral [] 0),)+)?
                $($crate::distribution::family!(@parameter $param $rule [$($role)?] 0 $(+ $rank)?),)*
            ],
            method: $crate::distribution::Driver::$driver(
                $(&$crate::distribution::Elementwise::of::<$family, _, _>())? $($method)?
            ),
        }),+];

        impl<$($generics)*> $type<$($arguments)*> {$(
            $(#[$doc])*
            #[allow(non_camel_case_types)]
            pub fn $constructor<$($($count: $crate::Integer),+)?>(
                $($($count: impl $crate::AsTensor<$count>,)+)?
                $($param: impl $crate::AsTensor<$float>,)*
            ) -> $crate::Result<Self> {
                let values = vec![
                    $($($crate::AnyTensor::copied(&$count.as_tensor())?,)+)?
                    $($param.into_array()?.into(),)*
                ];
                let (form, dtype) = (&FORMS[Place::$constructor as usize], $crate::DType::of::<$float>());
                Ok(Self($crate::distribution::Engine::new(form, values, dtype)?, std::marker::PhantomData))
            }
        )+}
    };
    (@parameter $name:ident $rule:ident [$($role:ident)?] $($rank:tt)+) => {
        $crate::Parameter {
            rank: $($rank)+,
            $(role: $crate::distribution::Role::$role,)?
            ..$crate::Parameter::plain(stringify!($name), $crate::Constraint::$rule)
        }
    };
}
pub(crate) use family;
