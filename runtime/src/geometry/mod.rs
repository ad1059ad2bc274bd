//! The stages before rasterisation.
