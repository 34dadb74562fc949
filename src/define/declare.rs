//! The macro that gives a family its type.

/// Declares the type of a family, with one constructor for each parameterisation.
///
/// ```text
/// family! {
///     /// The docs of the type.
///     pub continuous Name "name_in_specs" {
///         /// The docs of a constructor.
///         new([count: Count] loc: Finite as Location, shape: Positive);
///         from_log_shape([count: Count] loc: Finite as Location, log_shape: Finite) = OtherFormulas;
///     }
/// }
/// ```
///
/// - The kind is `continuous`, `discrete`, or `integral` for counts without a float parameter. The type is then
///   `Name<P>`, or for counts `Name<P, S>`, as the built-in ones are. A density without a float parameter is
///   `integral continuous`.
/// - Each parameter has a [`Constraint`](crate::Constraint), and may have a [`Role`](crate::define::Role). Integer
///   parameters come first, in brackets.
/// - A constructor's formulas are the [`Family`](crate::define::Family) of the type after `=`, which must be as visible
///   as the family. Without one, they are those of the family's own type.
/// - With `vector` before the kind, the formulas are a [`VectorFamily`](crate::define::VectorFamily), and a parameter
///   such as `weights[1]` has that many axes of its own.
///
/// See [`define`](crate::define) for an example.
#[macro_export]
macro_rules! family {
    ($(#[$doc:meta])* $vis:vis vector integral continuous $type:ident $name:literal $forms:tt) => {
        $crate::__family!(@type floatless $(#[$doc])* $vis $type $name vector $forms);
    };
    ($(#[$doc:meta])* $vis:vis integral continuous $type:ident $name:literal $forms:tt) => {
        $crate::__family!(@type floatless $(#[$doc])* $vis $type $name scalar $forms);
    };
    ($(#[$doc:meta])* $vis:vis vector $kind:ident $type:ident $name:literal $forms:tt) => {
        $crate::__family!(@type $kind $(#[$doc])* $vis $type $name vector $forms);
    };
    ($(#[$doc:meta])* $vis:vis $kind:ident $type:ident $name:literal $forms:tt) => {
        $crate::__family!(@type $kind $(#[$doc])* $vis $type $name scalar $forms);
    };
}

/// The rules of [`family!`].
///
/// Within this crate a form may end in `=> &DRIVER` in place of its formulas, and a `vector` form in `=> &JOINT`. A
/// family of the latter has moments only if its file says so.
#[doc(hidden)]
#[macro_export]
macro_rules! __family {
    (@type continuous $(#[$doc:meta])* $vis:vis $type:ident $name:literal $rank:ident $forms:tt) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        $vis struct $type<P = f64>($crate::define::expansion::Typed, ::std::marker::PhantomData<P>);

        $crate::__family!(@forms $rank false $type $name [P: $crate::Float] [P] P P [P: $crate::Float] [P] P $forms);
    };
    (@type floatless $(#[$doc:meta])* $vis:vis $type:ident $name:literal $rank:ident $forms:tt) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        $vis struct $type<P = f64>($crate::define::expansion::Typed, ::std::marker::PhantomData<P>);

        $crate::__family!(@forms $rank false $type $name [P: $crate::Float] [P] P P [] [f64] f64 $forms);

        #[allow(dead_code)]
        impl<P> $type<P> {
            /// The same distribution, with draws, probabilities and moments of type `Q`.
            pub fn with_param_dtype<Q: $crate::Float>(&self) -> $type<Q> {
                $type(self.0.with_dtype($crate::DType::of::<Q>()), ::std::marker::PhantomData)
            }
        }
    };
    (@type discrete $(#[$doc:meta])* $vis:vis $type:ident $name:literal $rank:ident $forms:tt) => {
        $crate::__family!(@counts $(#[$doc])* $vis $type);
        $crate::__family!(@forms $rank true $type $name [P: $crate::Float, S: $crate::Element] [P, S] S f64
            [P: $crate::Float] [P, i32] P $forms);
    };
    (@type integral $(#[$doc:meta])* $vis:vis $type:ident $name:literal $rank:ident $forms:tt) => {
        $crate::__family!(@counts $(#[$doc])* $vis $type);
        $crate::__family!(@forms $rank true $type $name [P: $crate::Float, S: $crate::Element] [P, S] S f64
            [] [f64, i32] f64 $forms);

        #[allow(dead_code)]
        impl<P, S> $type<P, S> {
            /// The same distribution, with probabilities and moments of type `Q`.
            pub fn with_param_dtype<Q: $crate::Float>(&self) -> $type<Q, S> {
                $type(self.0.with_dtype($crate::DType::of::<Q>()), ::std::marker::PhantomData)
            }
        }
    };
    (@counts $(#[$doc:meta])* $vis:vis $type:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        $vis struct $type<P = f64, S = i32>($crate::define::expansion::Typed, ::std::marker::PhantomData<(P, S)>);

        #[allow(dead_code)]
        impl<P, S> $type<P, S> {
            /// The same distribution, with draws of type `T`. The parameters are shared, not copied.
            pub fn with_dtype<T: $crate::Draw<$type>>(&self) -> $type<P, T> {
                $type(self.0.clone(), ::std::marker::PhantomData)
            }
        }
    };

    // The generics and arguments of the type, its draws and its quantiles; then the same three of its constructors.
    (@forms $rank:ident $is_discrete:literal $type:ident $name:literal
        [$($generics:tt)*] [$($arguments:tt)*] $draw:ident $quantile:ident
        [$($free:tt)*] [$($built:tt)*] $float:ident
    {$(
        $(#[$doc:meta])*
        $constructor:ident(
            $([$($count:ident $([$lists:literal])?: $integral:ident),+])?
            $($param:ident $([$axes:literal])?: $rule:ident $(as $role:ident)?),* $(,)?
        ) $(= $formulas:ty)? $(=> $driver:expr)?;
    )+}) => { const _: () = {
        #[allow(non_camel_case_types)]
        enum __Place { $($constructor),+ }

        const __SIGNATURES: &[&[$crate::Parameter]] = &[$(&[
            $($($crate::__family!(@parameter $count $integral [Shape] [$($lists)? 0]),)+)?
            $($crate::__family!(@parameter $param $rule [$($role)? Shape] [$($axes)? 0]),)*
        ]),+];

        static __FORMS: [$crate::define::expansion::Form; __SIGNATURES.len()] = [$({
            const PLACE: usize = __Place::$constructor as usize;
            let driver = $crate::__family!(@driver $rank $is_discrete PLACE [$($driver)?] $($formulas,)? $type,);
            $crate::define::expansion::Form::new($name, module_path!(), __SIGNATURES, PLACE, || &__FORMS, driver)
        }),+];

        #[allow(dead_code)]
        impl<$($free)*> $type<$($built)*> {$(
            $(#[$doc])*
            #[allow(non_camel_case_types)]
            #[inline(always)]
            pub fn $constructor<$($($count: $crate::Integer),+)?>(
                $($($count: impl $crate::AsTensor<$count>,)+)?
                $($param: impl $crate::AsTensor<$float>,)*
            ) -> $crate::Result<Self> {
                const PLACE: usize = __Place::$constructor as usize;
                let inline = $crate::__family!(
                    @inline $rank PLACE $float [$($($count: $count,)+)? $($param: $float,)*] [$($driver)?] $($formulas,)? $type,
                );
                if let Some(inline) = inline {
                    return Ok(Self(inline, ::std::marker::PhantomData));
                }
                let values = move || Ok(vec![
                    $($($crate::define::expansion::copied(&$crate::AsTensor::as_tensor(&$count))?,)+)?
                    $($crate::AsTensor::into_array($param)?.into(),)*
                                ]);
                let typed = $crate::define::expansion::general(&__FORMS[PLACE], $crate::DType::of::<$float>(), values)?;
                Ok(Self(typed, ::std::marker::PhantomData))
            }
        )+}

        impl<$($generics)*> $crate::RawDistribution for $type<$($arguments)*> {
            $crate::__forward_raw!(bulk this => this.0.instance());
            $crate::__forward_raw!(@ this, this.0;
                batch_shape() -> &[usize];
                event_shape() -> &[usize];
                sum_log_prob(x: &$crate::TensorRef<'_>) -> $crate::Result<f64>;

            );

            fn name(&self) -> &str {
                $name
            }

            fn replace_params(&mut self, values: &[(&str, $crate::TensorRef<'_>)]) -> $crate::Result<()> {
                self.0.replace_params(values)
            }

            #[inline]
            fn draw_one(&self, rng: &mut dyn $crate::rand::Rng, dtype: $crate::DType) -> $crate::Result<f64> {
                $({
                    const PLACE: usize = __Place::$constructor as usize;
                    let draw: f64 = $crate::__family!(@draw $rank PLACE (&self.0, PLACE, rng, dtype) [$($driver)?] $($formulas,)? $type,);
                    if !draw.is_nan() {
                        return Ok(draw);
                    }
                })+
                self.0.draw_one(rng, dtype)
            }

            #[inline(always)]
            fn score_one(&self, x: $crate::Scalar, dtype: $crate::DType) -> $crate::Result<f64> {
                $({
                    const PLACE: usize = __Place::$constructor as usize;
                    let score: f64 = $crate::__family!(@score $rank PLACE (&self.0, x) [$($driver)?] $($formulas,)? $type,);
                    if !score.is_nan() {
                        return Ok(score);
                    }
                })+
                self.0.score_one(x, dtype)
            }
        }

        impl<$($generics)*> $crate::Distribution<P, $draw> for $type<$($arguments)*> {}
        impl<$($generics)*> $crate::Gradients<P, $draw> for $type<$($arguments)*> {}

        impl<$($generics)*> $crate::define::expansion::Declared for $type<$($arguments)*> {
            const OWN_DTYPES: [$crate::DType; 2] = [<P as $crate::HasDType>::DTYPE, <$draw as $crate::HasDType>::DTYPE];

            fn forms() -> &'static [$crate::define::expansion::Form] {
                &__FORMS
            }

            fn from_instance(instance: $crate::define::expansion::Instance) -> Self {
                Self($crate::define::expansion::Typed::of(instance), ::std::marker::PhantomData)
            }
        }

        $crate::__family!(@abilities $rank $type [$($generics)*] [$($arguments)*] $draw $quantile
            $([$($driver)?] [$($formulas,)? $type,])+);

        impl<$($generics)*> ::std::fmt::Display for $type<$($arguments)*> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::define::expansion::display(self.0.instance(), f)
            }
        }

        impl<$($generics)*> ::std::fmt::Debug for $type<$($arguments)*> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                self.0.debug(f, stringify!($type))
            }
        }
    }; };

    // In each list of these rules, the first entry counts, and any other is the default that it has displaced.
    (@parameter $name:ident $rule:ident [$role:ident $($_role:ident)?] [$axes:literal $($_axes:literal)?]) => {
        $crate::Parameter::new(stringify!($name), $crate::Constraint::$rule, $axes, $crate::define::Role::$role)
    };

    (@driver scalar $is_discrete:literal $place:ident [] $formulas:ty, $($_type:ty,)?) => {{
        #[allow(unused_imports)]
        use $crate::define::expansion::Interpreted as _;
        static TABLE: $crate::define::expansion::FamilyTable =
            $crate::define::expansion::FamilyTable::of::<$formulas, { __SIGNATURES[$place].len() }>(
                __SIGNATURES[$place],
                $is_discrete,
                <$formulas>::COMPILED,
            );
        TABLE.driver()
    }};
    (@driver vector $is_discrete:literal $place:ident [] $formulas:ty, $($_type:ty,)?) => {
        $crate::define::expansion::vector_driver::<$formulas>($is_discrete)
    };
    (@driver scalar $is_discrete:literal $place:ident [$driver:expr] $_type:ty,) => {
        $crate::define::expansion::AnyDriver($driver)
    };
    (@driver vector $is_discrete:literal $place:ident [$joint:expr] $_type:ty,) => {
        $crate::define::expansion::AnyDriver(&$crate::define::expansion::JointDriver($joint))
    };

    (@inline scalar $place:ident $float:ident [$($param:ident: $element:ident,)+] [] $formulas:ty, $($_type:ty,)?) => {{
        let mut params = __SIGNATURES[$place].iter();
        let numbers = [$(params.next().and_then(|param| $crate::define::expansion::number::<$element>(&$param, param))),+];
        $crate::define::expansion::related::<$formulas, _>(numbers)
            .map(|numbers|  $crate::define::expansion::Typed::inline(&__FORMS, $place, &numbers, $crate::DType::of::<$float>()))
    }};
    (@inline scalar $place:ident $float:ident [$param:ident: $element:ident,] [$_driver:expr] $_type:ty,) => {
        $crate::define::expansion::Typed::of_vector::<$float>(&__FORMS, $place, &$crate::AsTensor::as_tensor(&$param))
    };
    (@inline $($_rest:tt)*) => {
        None
    };

    (@draw scalar $place:ident $arguments:tt [] $formulas:ty, $($_type:ty,)?) => {
        $crate::define::expansion::draw::<$formulas, { __SIGNATURES[$place].len() }> $arguments
    };
        (@score scalar $place:ident ($typed:expr, $x:expr) [] $formulas:ty, $($_type:ty,)?) => {{
        #[allow(unused_imports)]
        use $crate::define::expansion::Interpreted as _;
        $crate::define::expansion::score($typed, $place, <$formulas>::COMPILED, $x)
    }};
    (@score $rank:ident $place:ident $($_rest:tt)*) => {
        $crate::__family!(@draw none $place)
    };
    (@draw $rank:ident $place:ident $($_rest:tt)*) => {{
        _ = $place;
        f64::NAN
    }};

    (@abilities scalar $type:ident [$($generics:tt)*] [$($arguments:tt)*] $draw:ident $quantile:ident
        $driver:tt $formulas:tt $($_others:tt)*
    ) => {
        impl<$($generics)*> $crate::Tails<P, $draw, $quantile> for $type<$($arguments)*> {}
        impl<$($generics)*> $crate::Moments<P, $draw> for $type<$($arguments)*> {}
        impl<$($generics)*> $crate::define::expansion::Estimable for $type<$($arguments)*> {}
        $crate::__family!(@formulas $type $driver $formulas);
    };
    (@abilities vector $type:ident [$($generics:tt)*] [$($arguments:tt)*] $draw:ident $quantile:ident [] $($_rest:tt)*) => {
        impl<$($generics)*> $crate::Moments<P, $draw> for $type<$($arguments)*> {}
    };
    (@abilities $($_rest:tt)*) => {};

    (@formulas $type:ident [] [$formulas:ty, $($_type:ty,)?]) => {
        impl $crate::define::ScalarFamily for $type {
            type Formulas = $formulas;
        }
    };
    (@formulas $($_rest:tt)*) => {};
}
