//! Formats, sampling and transfers.
