//! Images, views and samplers.
