//! The SPIR-V language.
