//! ns-3 against Veins on one highway, and each against the airtime formula.

use crate::Lab;
use crate::chapter::Chapter;

pub fn examine(chapter: &mut Chapter, _lab: &dyn Lab) {
    chapter.skip("ns-3 against Veins", "this build has no vehicular scenarios");
}
