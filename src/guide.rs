//! The manual: the pages under `docs/`, whose code is tested like any other example.

macro_rules! pages {
    ($($(#[$attribute:meta])* $module:ident = $file:literal;)*) => {$(
        // The first definition of a link counts, so these replace those to files.
        #[doc = include_str!("guide_links.md")]
        #[doc = include_str!($file)]
        $(#[$attribute])*
        pub mod $module {}
    )*};
}

pages! {
    accuracy = "../docs/accuracy.md";
    coming_from = "../docs/coming-from.md";
    composition = "../docs/composition.md";
    dtypes_and_shapes = "../docs/dtypes-and-shapes.md";
    families = "../docs/families.md";
    #[cfg(any(feature = "gpu", not(doctest)))]
    gpu = "../docs/gpu.md";
    limits = "../docs/limits.md";
    modelling = "../docs/modelling.md";
    own_families = "../docs/own-families.md";
    performance = "../docs/performance.md";
    python = "../docs/python.md";
    run_time = "../docs/run-time.md";
    streams = "../docs/streams.md";
    testing = "../docs/testing.md";
    architecture = "../ARCHITECTURE.md";
    contributing = "../CONTRIBUTING.md";
}
