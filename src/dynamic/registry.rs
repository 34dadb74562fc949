//! The list of families, and finding one by name.

use super::naming::{arrange, signatures, suggestion};
use std::fmt;
use std::sync::{PoisonError, RwLock};

use crate::api::constraint::Parameter;
use crate::api::support::Support;
use crate::define::typed::Declared;
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::families::ALL;
use crate::tensor::AnyTensor;

/// A family that is known by name, built-in or [registered](Self::register), with its parameters and constraints.
///
/// ```
/// let gamma = variate::FamilyInfo::find("gamma")?;
/// let names: Vec<_> = gamma.forms().map(|params| params[1].name).collect();
/// assert_eq!(names, ["rate", "scale", "std_dev"]);
/// assert!(variate::FamilyInfo::all().any(|family| family.name() == "poisson"));
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct FamilyInfo(pub(super) &'static [Form]);

static REGISTERED: RwLock<Vec<FamilyInfo>> = RwLock::new(Vec::new());

impl FamilyInfo {
    /// Every family: the built-in ones, and then those that have been registered.
    pub fn all() -> impl Iterator<Item = Self> {
        let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone();
        ALL.iter().map(|forms| Self(forms())).chain(registered)
    }

    /// Each wrapper's name, and the lists of arguments that it takes.
    pub fn wrappers() -> impl Iterator<Item = (&'static str, &'static [&'static [&'static str]])> {
        super::wrappers::ALL.iter().copied()
    }

    /// Makes a family of [your own](crate::define) known by its name, in the whole process: to
    /// [`AnyDistribution`](crate::AnyDistribution), to specs and to fits by name.
    ///
    /// To register it again does nothing. A name that another family or a wrapper has is an error.
    pub fn register<D: Declared>() -> Result<Self> {
        Self(D::forms()).enrol()
    }

    fn enrol(self) -> Result<Self> {
        let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        let known = ALL
            .iter()
            .map(|forms| Self(forms()))
            .chain(registered.iter().copied())
            .find(|known| *known == self);
        match known {
            Some(known) if known.0[0].is_related(&self.0[0]) => {}
            None if !super::wrappers::is_wrapper(self.name()) => registered.push(self),
            _ => return Err(error!(Family, "the name `{self}` is taken")),
        }
        Ok(self)
    }

    /// The family of this name. An unknown name is an error that suggests the nearest.
    pub fn find(name: &str) -> Result<Self> {
        let wrappers = || super::wrappers::ALL.iter().map(|wrapper| wrapper.0);
        Self::all().find(|family| family.name() == name).ok_or_else(|| {
            match wrappers().any(|known| known == name) {
                true => {
                    error!(Family, "`{name}` is no family, but a wrapper of other distributions")
                }
                false => error!(
                    Family,
                    "unknown family `{name}`{}",
                    suggestion(name, Self::all().map(Self::name).chain(wrappers()))
                ),
            }
        })
    }

    /// The name, in snake case.
    pub fn name(self) -> &'static str {
        self.0[0].name
    }

    /// The set that its draws lie in.
    pub fn support(self) -> Support {
        self.0[0].support()
    }

    /// The axes of one draw: 0 for a scalar family, 1 for vectors and 2 for matrices.
    pub fn event_rank(self) -> usize {
        self.0[0].driver.rank()
    }

    /// Whether its draws have derivatives in its parameters.
    pub fn is_reparameterized(self) -> bool {
        self.0[0].driver.is_reparameterized()
    }

    /// The parameters of each parameterisation, in order. The first is that of `new`.
    pub fn forms(self) -> impl Iterator<Item = &'static [Parameter]> {
        self.0.iter().map(|form| form.params)
    }

    /// The rules between parameters, in words.
    pub fn relations(self) -> impl Iterator<Item = String> {
        let form = &self.0[0];
        form.driver.relations().iter().map(|relation| relation.describe(form.params))
    }

    fn names(self) -> Vec<Vec<&'static str>> {
        self.forms().map(|params| params.iter().map(|param| param.name).collect()).collect()
    }

    /// The parameterisation with exactly these parameters, and the values in its order.
    pub(crate) fn arrange<T>(self, given: Vec<(&str, T)>) -> Result<(&'static Form, Vec<T>)> {
        arrange(self.name(), &self.names(), given).map(|(form, values)| (&self.0[form], values))
    }

    /// Builds with the dtype of the float parameters, or `fallback` if there are none.
    pub(super) fn build(self, given: Vec<(&str, AnyTensor)>, fallback: DType) -> Result<Instance> {
        let (form, values) = self.arrange(given)?;
        let float = form.params.iter().zip(&values).find(|pair| !pair.0.constraint.is_integer());
        let dtype = float.map_or(fallback, |pair| pair.1.dtype());
        Instance::new(form, values, dtype)
    }
}

impl fmt::Display for FamilyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl PartialEq for FamilyInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for FamilyInfo {}

impl std::hash::Hash for FamilyInfo {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl std::str::FromStr for FamilyInfo {
    type Err = crate::Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::find(name)
    }
}

impl fmt::Debug for FamilyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), signatures(&self.names()))
    }
}
