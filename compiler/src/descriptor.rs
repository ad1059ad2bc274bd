//! The descriptors of images and samplers.
