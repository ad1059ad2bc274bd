//! Clipping, binning, and the work in each tile.
