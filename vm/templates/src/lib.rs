//! The template interpreter and compiler: levels 0 to 3.
