//! Code that converts between texels and components.
