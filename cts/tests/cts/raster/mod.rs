//! Rasterisation and fragment operations.
