//! The driver as a guest in someone's process.

mod smoke;
