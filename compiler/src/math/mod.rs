//! Functions that are built from the operations of the IR.
