//! One suite over every distribution.

mod arguments;
mod cases;
mod consistency;
mod gradients;
mod joint;
mod reference;
