//! What one case is about: its topics, its types, and its own weight for each shape and operation.
//!
//! A *mixed* case has a few long test methods in which many shapes meet. A *study* has many short ones of one shape and
//! a few operations. It tries far more variants of that shape in the same time, since compiling takes more than linear
//! time, and a compiler that gives up on an optimization for one statement does not give it up for the others.

use super::Generator;
use super::shapes::Topic::{self, Branches, Core, Dynamic, Library, Segments, Tangles, Threads, Unsafe, Vectors};
use super::shapes::{CHANCES, STATEMENTS, VALUES};
use super::table::{Row, Section, TABLE};
use crate::expr::Prim;

const STUDY_PERCENT: i32 = 60;

/// Each way to store a reference has a barrier of its own, so this study has the topics of them all.
const BARRIER_STUDY: &str = "old-to-young";

/// The shapes with the largest grammars are studied most. Each has its weight, and the fuel of a test method.
const STUDIES: [(&str, u32, i32); 11] = [
    ("long-kernel", 24, 1),
    ("array-kernel", 4, 2),
    ("range-test", 26, 5),
    ("edge-sweep", 3, 1),
    ("edge-constants", 4, 3),
    ("library-statement", 26, 2),
    ("risky-statement", 9, 2),
    ("counted-loop", 6, 3),
    ("empty-loop", 3, 1),
    ("adjacent-accesses", 3, 2),
    (BARRIER_STUDY, 10, 2),
];
/// These are mostly about one section of the table.
const LIBRARY_STUDIES: [&str; 2] = ["library-statement", "risky-statement"];
/// The weight of a study of any shape.
const ANY_STUDY: u32 = 36;

#[derive(Default)]
pub struct Policy {
    emphasis: Vec<u32>,
    /// The position of a study's shape among the statements.
    pub studied: Option<usize>,
    /// The least and the most fuel of a test method.
    pub test_fuel: (i32, i32),
    pub statement_weights: Vec<u32>,
    pub value_weights: Vec<u32>,
    /// For each section of the table, and for each row of each.
    pub section_weights: Vec<u32>,
    pub row_weights: Vec<Vec<u32>>,
    /// The share of constants that fold late.
    pub late_percent: i32,
    /// The types in use, the more frequent ones repeated.
    pub prims: Vec<Prim>,
    /// Ordinary arrays have at least this many elements. It is a power of two.
    pub array_length: i32,
}

fn position_of(shape: &str) -> usize {
    STATEMENTS.iter().position(|(name, ..)| *name == shape).expect("a study is of a shape in the table")
}

impl Generator<'_, '_> {
    pub(super) fn choose_policy(&mut self) {
        let is_study = !self.options.threads && self.percent(STUDY_PERCENT);
        let (studied, test_fuel) = self.choose_study(is_study);
        let mut emphasis = self.choose_topics(is_study);
        if let Some(shape) = studied {
            let topic = &mut emphasis[STATEMENTS[shape].1 as usize];
            *topic = (*topic).max(1);
        }
        if studied == Some(position_of(BARRIER_STUDY)) {
            emphasis[Dynamic as usize] = self.pick(&[0, 1, 2]);
            emphasis[Unsafe as usize] = self.pick(&[0, 0, 1]);
        }
        let mut weigh = |topic: Topic, weight: u32| weight * emphasis[topic as usize] * self.pick(&[1, 2, 2, 4]);
        let statement_weights = STATEMENTS.iter().map(|shape| weigh(shape.1, shape.2)).collect();
        let value_weights = VALUES.iter().map(|shape| weigh(shape.1, shape.2)).collect();
        let mut section_weights: Vec<u32> = TABLE.sections.iter().map(|each| weigh(each.topic, each.weight)).collect();
        for _ in 0..if is_study { 6 } else { 3 } {
            let favourite = self.below(section_weights.len());
            if TABLE.sections[favourite].topic != Core {
                section_weights[favourite] *= 8;
            }
        }
        // A few favourite rows meet each other and themselves far more often than they would by chance.
        let mut weigh_row = |row: &Row| row.weight * self.pick(&[1, 1, 1, 1, 1, 2, 2, 8]);
        let row_weights =
            TABLE.sections.iter().map(|section| section.rows.iter().map(&mut weigh_row).collect()).collect();
        if studied.is_some_and(|shape| LIBRARY_STUDIES.contains(&STATEMENTS[shape].0)) {
            let section = self.studied_section();
            section_weights[section] = section_weights.iter().sum::<u32>() * 2;
        }
        self.policy = Policy {
            emphasis,
            studied,
            test_fuel,
            statement_weights,
            value_weights,
            section_weights,
            row_weights,
            late_percent: self.pick(&[0, 0, 5, 25]),
            prims: self.choose_prims(is_study),
            array_length: self.pick(&[8, 8, 16, 16, 16, 32, 64]),
        };
    }

    /// For each topic, the factor of its weights.
    fn choose_topics(&mut self, is_study: bool) -> Vec<u32> {
        let mut emphasis: Vec<u32> = CHANCES.iter().map(|&(_, chance)| self.percent(chance).into()).collect();
        for _ in 0..2 {
            let focus = self.range(Branches as i32, Segments as i32) as usize;
            emphasis[focus] *= 3;
        }
        if is_study {
            emphasis[Library as usize] = self.pick(&[0, 1, 3, 6]);
        }
        for topic in [Threads, Vectors, Tangles] {
            emphasis[topic as usize] = topic.is_allowed(self.options).into();
        }
        emphasis
    }

    fn choose_study(&mut self, is_study: bool) -> (Option<usize>, (i32, i32)) {
        let (shape, fuel) = if self.options.tangles {
            (position_of("tangle"), 1)
        } else if self.options.vectors && (is_study || self.percent(70)) {
            (position_of("vector-expression"), 3)
        } else if is_study {
            let weights: Vec<u32> = STUDIES.iter().map(|&(_, weight, _)| weight).chain([ANY_STUDY]).collect();
            match STUDIES.get(self.weighted(&weights)) {
                Some(&(shape, _, fuel)) => (position_of(shape), fuel),
                None => (self.any_shape_to_study(), 4),
            }
        } else {
            return (None, (6, 18));
        };
        (Some(shape), (1, fuel))
    }

    /// Each has the same chance, so the shapes that are rare in mixed cases gain most.
    fn any_shape_to_study(&mut self) -> usize {
        let weights: Vec<u32> = STATEMENTS.iter().map(|shape| shape.1.is_allowed(self.options).into()).collect();
        self.weighted(&weights)
    }

    /// Each row has the same chance, whether or not its topic is on. A study repays the loading of its classes.
    fn studied_section(&mut self) -> usize {
        let is_open =
            |section: &Section| section.weight > 0 && section.topic != Core && section.topic.is_allowed(self.options);
        let rows = |section: &Section| if is_open(section) { section.rows.len() as u32 } else { 0 };
        let weights: Vec<u32> = TABLE.sections.iter().map(rows).collect();
        self.weighted(&weights)
    }

    /// A study has each type as often as any other.
    fn choose_prims(&mut self, is_study: bool) -> Vec<Prim> {
        use Prim::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
        let mut prims = if is_study { vec![Int, Long] } else { vec![Int, Int, Int, Long, Long] };
        for prim in [Boolean, Byte, Char, Short, Float, Double] {
            prims.extend(std::iter::repeat_n(prim, self.pick(&[0, 0, 1, 1, 2])));
        }
        prims
    }

    pub(super) fn studies_barriers(&self) -> bool {
        self.policy.studied == Some(position_of(BARRIER_STUDY))
    }

    pub(super) fn is_on(&self, topic: Topic) -> bool {
        self.policy.emphasis[topic as usize] > 0
    }
}
