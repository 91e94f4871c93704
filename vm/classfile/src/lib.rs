//! Parses, writes, verifies and analyses Java class files.
