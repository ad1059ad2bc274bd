//! Recorded commands, and their execution.
