//! Code for image operations.
