//! Rewrites that make a function cheaper and change its values by no more than rounding.

mod affine;
mod batch;
mod delicate;
mod fuse;
mod groups;
mod hope;
mod separate;
mod share;
mod simplify;
mod unroll;

use super::Function;
use delicate::marks as delicate;
pub(super) use hope::plain_products;

impl Function {
    /// The form to differentiate: simplified, with short arrays turned into scalars.
    pub fn simplified(&self) -> Self {
        unroll::short_arrays(&simplify::algebra(&separate::factors(self)))
    }

    /// The form to run.
    pub(super) fn tuned(&self, has_fma: bool) -> Self {
        // Fusing comes first, since sharing adds comparisons that only look like steps.
        let shared = share::exponentials(&fuse::products(self, has_fma));
        fuse::products(&batch::costly_scalars(shared), has_fma)
    }
}
